#pragma once

#include "ir/halide.h"
#include "lanewise/lanewise.h"
#include "matrices/offer_matrices.h"

#include <set>

namespace lanewise {

/// Compiles each Vulkan kernel of a lowered pipeline to SPIR-V, and replaces it by a launch. The
/// Funcs in `race_free` need no atomics. `obstacles` go into the kernels' reports.
Stmt offload_vulkan_kernels(const Stmt &pipeline, const std::set<std::string> &race_free, const MatrixObstacles &obstacles,
                            const Target &target, const Options &options);

}  // namespace lanewise
