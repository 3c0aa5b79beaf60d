#pragma once

#include "ir/ranges.h"

// A zero divisor gives zero, and the quotient of the most negative value by -1 wraps.
namespace lanewise {

Expr euclidean_quotient(const Expr &a, const Expr &b, const Ranges &ranges);
Expr euclidean_remainder(const Expr &a, const Expr &b, const Ranges &ranges);
Expr truncated_quotient(const Expr &a, const Expr &b, const Ranges &ranges);
Expr truncated_remainder(const Expr &a, const Expr &b, const Ranges &ranges);

/// The absolute value of an integer, as an unsigned integer of the same size.
Expr magnitude(const Expr &a, const Ranges &ranges);

}  // namespace lanewise
