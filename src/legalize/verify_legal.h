#pragma once

#include "device/lane_limits.h"

namespace lanewise {

/// Stops the compile, with the node printed, unless every expression in `kernel` has a width that
/// `limits` allows, no Ramp or Broadcast is nested, no VectorReduce is left, each `if_then_else`
/// has a scalar condition, and each Shuffle has trivial operands and is the value of a let.
void verify_legal(const Stmt &kernel, const LaneLimits &limits);

}  // namespace lanewise
