#pragma once

#include "ir/ranges.h"

// Operations that Halide defines through a wider type. None of these uses a type of more than 32
// bits unless an operand has it.
namespace lanewise {

enum class Rounding { Down, Nearest };

/// Halide's saturating_cast, between any two types.
Expr saturate(Type type, const Expr &a, const Ranges &ranges);

Expr saturating_sum(const Expr &a, const Expr &b, const Ranges &ranges);
Expr saturating_difference(const Expr &a, const Expr &b, const Ranges &ranges);

/// |a - b|, as an unsigned integer of the same size.
Expr absolute_difference(const Expr &a, const Expr &b);

Expr halved_sum(const Expr &a, const Expr &b, Rounding rounding, const Ranges &ranges);
Expr halved_difference(const Expr &a, const Expr &b, const Ranges &ranges);

/// The full product of `a` and `b`, shifted right by the unsigned `amount`, and saturated.
Expr shifted_product(const Expr &a, const Expr &b, const Expr &amount, Rounding rounding,
                     const Ranges &ranges);

}  // namespace lanewise
