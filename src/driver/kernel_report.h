#pragma once

#include "device/lane_limits.h"
#include "lanewise/compiled_kernel.h"
#include "matrices/offer_matrices.h"

namespace lanewise {

/// A report with only the name and the API of the kernel that `loop` is.
CompiledKernel blank_report(const For *loop);

/// How `limits` cuts each width of vector in `kernel`.
std::vector<LaneGroups> lane_groups(const Stmt &kernel, const LaneLimits &limits);

/// Why `kernel` uses no cooperative matrices. Empty if it has no sum of products.
std::string why_no_matrices(const For *kernel, const MatrixObstacles &obstacles);

/// Enters the threads, the shared memory and the buffers of one finished form of the kernel.
void note_needs(const Stmt &kernel, CompiledKernel &report);

}  // namespace lanewise
