#pragma once

#include "ir/halide.h"

namespace lanewise {

/// The float32 or float64 extern `name`, such as "sin_f32", applied to `args`. Undefined if Halide
/// has no such math function.
Expr math_function(const Call *call, const std::vector<Expr> &args);

}  // namespace lanewise
