#pragma once

#include "math/real.h"

// Vulkan lets a float32 quotient or root be a few ULP off, so that 6 / 3 may truncate to 1. One
// Newton step on an exact residual repairs the device's estimate. float64 is left to the device.
namespace lanewise {

Real quotient(const Real &a, const Real &b);

/// Halide's float `%`. With `strict`, the product is rounded before it is subtracted.
Real float_remainder(const Real &a, const Real &b, bool strict);

Real square_root(const Real &x);

}  // namespace lanewise
