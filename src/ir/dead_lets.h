#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Removes the lets that have no use and no side effect. The load that opens a compare-and-swap
/// loop stays: the swap compares with it, even if the new value ignores it.
Stmt remove_dead_lets(const Stmt &s);

}  // namespace lanewise
