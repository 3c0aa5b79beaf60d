#pragma once

#include "math/angle_reduction.h"

namespace lanewise {

/// The float32 or float64 extern `name`, such as "sin_f32", applied to `args`. Undefined if Halide
/// has no such math function.
Expr math_function(const Call *call, const std::vector<Expr> &args);

/// A call of "sin", "cos" or "tan" that `math_function` makes right only for those `angles`.
Expr periodic_call(const std::string &function, math::Angles angles, const Expr &x);

}  // namespace lanewise
