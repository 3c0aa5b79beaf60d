#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Gives each lane of an atomic update its own Atomic node, in ascending order, so that lanes
/// with the same address see each other's results.
///
/// A vector update would load all its lanes before it stores any, and so lose a count where two
/// lanes hit one bin. The part of the value that depends on the updated buffer is therefore rebuilt
/// for each lane. The rest is computed once, as vectors. `atomic { h[bins] = h[bins] + w * 2 }` at
/// two lanes becomes
///
///     let added = w * 2
///     let first = bins[0]
///     let second = bins[1]
///     atomic { h[first] = h[first] + added[0] }
///     atomic { h[second] = h[second] + added[1] }
///
/// Guarantees: an Atomic without a mutex holds one scalar, unpredicated Store. Its index is a
/// constant or a variable, and a load of the element being updated has that very index. What
/// doesn't read the updated buffer is computed outside, as vectors, unless a lazy
/// `if_then_else` guards it.
Stmt scalarize_atomics(const Stmt &s);

}  // namespace lanewise
