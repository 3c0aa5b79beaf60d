#pragma once

#include "ir/lane_limits.h"
#include "portable/api_features.h"

namespace lanewise {

/// Stops the compile, with the node printed, unless `kernel` is as the passes of this folder
/// together guarantee. In particular it has no intrinsic that a code generator would expand.
void check_spelled(const Stmt &kernel, const ApiFeatures &api, const LaneLimits &limits);

}  // namespace lanewise
