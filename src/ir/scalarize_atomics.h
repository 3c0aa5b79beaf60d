#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Gives each lane of an atomic update its own Atomic node, in ascending order, so that lanes
/// with the same address see each other's results.
///
/// Guarantees: an Atomic without a mutex holds one scalar, unpredicated Store. Its index is a
/// constant or a variable, and a load of the element being updated has that very index. What
/// doesn't read the updated buffer is computed outside, as vectors, unless a lazy
/// `if_then_else` guards it.
Stmt scalarize_atomics(const Stmt &s);

}  // namespace lanewise
