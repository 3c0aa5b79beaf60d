#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Keeps a driver from seeing that a 64-bit integer is multiplied by 2^31: `x << 31` becomes
/// `x << (31 + zero)`, with a zero that is known only at run time.
///
/// If `x` was widened from a signed 32-bit value, NVIDIA's driver 580 makes that a widening product
/// of two signed words. The factor then reads as -2^31, and the result has the wrong sign.
///
/// Needs: arguments bound; ramps expanded.
Stmt hide_int64_factors(const Stmt &kernel);

}  // namespace lanewise
