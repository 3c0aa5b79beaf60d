#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Makes each barrier fence all memory that threads can share. Halide picks a barrier's fences
/// from the statements on either side of it, which misses accesses across a loop's back edge.
///
/// Guarantees: every barrier fences shared memory if the kernel has any, and device memory if the
/// kernel both reads and writes a buffer.
Stmt strengthen_barriers(const Stmt &kernel);

/// Those fences, as a set of Barrier::Fence.
int required_fences(const Stmt &kernel);

}  // namespace lanewise
