#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Enlarges the shared and heap allocations inside thread loops to the size that Halide's accesses
/// will need.
///
/// Halide gives each thread a slice of such an allocation, with element `i` of thread `t` at
/// `i * threads + t`, where `threads` counts the whole block. But it multiplies the size only by
/// the extents of the loops around the allocation. In a block of 8 x 8 threads, a Func of 5
/// elements at the outer thread loop gets 5 * 8 elements, and is indexed up to 5 * 64. The same
/// happens at the inner loop when another stage of the kernel has more threads.
///
/// Needs: a kernel from `HalideLowering::lower_to_thread_loops`.
Stmt size_thread_slices(const Stmt &kernel);

}  // namespace lanewise
