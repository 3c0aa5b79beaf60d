#pragma once

#include "ir/ranges.h"

namespace lanewise {

/// Halide's lerp, rounded as on the CPU, with no type wider than 32 bits or than an operand.
Expr interpolate(const Expr &from, const Expr &to, const Expr &weight, const Ranges &ranges);

}  // namespace lanewise
