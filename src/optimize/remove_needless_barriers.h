#pragma once

#include "ir/halide.h"

#include <set>

namespace lanewise {

/// Removes the barriers that order nothing, and the device fence from those that order only shared
/// memory. Halide puts a barrier after every stage, and after each piece of an unrolled one:
///
///     tile[thread] = ...;  barrier;  tile[thread + 256] = ...;  barrier;  ... = tile[i]
///
/// A barrier is needed if an access that may come before it, with no barrier between, and one that
/// may come after it can touch the same byte, and one of them writes. Here the first is not.
/// Two stores of one computation of a pure Func may overlap, since they store the same.
///
/// Needs: the kernel before the control passes, whose votes rely on their barriers.
/// It is an optimization.
Stmt remove_needless_barriers(const Stmt &kernel, const std::set<std::string> &pure_funcs);

}  // namespace lanewise
