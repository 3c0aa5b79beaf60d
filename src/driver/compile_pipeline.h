#pragma once

#include "ir/halide.h"
#include "lanewise/lanewise.h"
#include "matrices/offer_matrices.h"

namespace lanewise {

/// Takes each kernel of a lowered pipeline through the passes for its device API. Vulkan kernels
/// become launches. Loops of an API without a lane cap come back `same_as`.
Stmt compile_pipeline(const Stmt &pipeline, const std::vector<Function> &outputs,
                      const Target &target, const Options &options,
                      const MatrixObstacles &obstacles = {});

}  // namespace lanewise
