#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Turns each atomic update into a plain store where no other thread can reach the element, into
/// an atomic intrinsic where there is one, and otherwise into a compare-and-swap loop.
///
/// Guarantees: every Atomic node that is left is such a loop, on one scalar of any type:
///
///     atomic { let old = buffer[i]; further lets; buffer[i] = value }
///
/// Only the first let loads `buffer[i]`, and `i` does not depend on the lets. The value may load
/// other elements of the buffer.
/// Rejects: updates that need a mutex, and float64 updates if `target` lacks 64-bit integers.
Stmt lower_atomics(const Stmt &kernel, const Target &target);

}  // namespace lanewise
