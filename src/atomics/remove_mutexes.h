#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Halide locks a host mutex around any atomic update that binds the old value to a name, which it
/// does whenever the update uses that value twice. One store needs no lock, since it can be a
/// compare-and-swap.
///
/// Guarantees: the kernel names no mutex, and no barrier is left inside such an update.
/// Rejects: an update whose stores have to happen together.
Stmt remove_mutexes(const Stmt &kernel);

}  // namespace lanewise
