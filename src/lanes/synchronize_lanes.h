#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Puts barriers between the stages of a kernel that has loops over GPU lanes. Halide leaves them
/// out, since it counts on the lanes of a CUDA warp moving in step.
///
/// For the same reason, Halide has all lanes run a stage that has no lane loop, and they would race
/// to update its Func. Only the first lane runs such a stage, unless each has a copy of the Func.
///
/// Needs: a kernel from `keep_private_funcs_private`.
Stmt synchronize_lanes(const Stmt &kernel);

}  // namespace lanewise
