#pragma once

#include "ir/ranges.h"

namespace lanewise {

enum class Direction { Left, Right };

/// A shift by an integer of any type. A negative amount goes the other way, and an amount of the
/// type's size or more shifts every bit out.
Expr shift(const Expr &a, Direction direction, const Expr &amount, const Ranges &ranges);

/// As `shift`, but a shift to the right rounds to the nearest integer, with ties going up.
Expr rounding_shift(const Expr &a, Direction direction, const Expr &amount, const Ranges &ranges);

/// The lower word of the two-word number (high, low), shifted right by the int32 `amount`.
Expr funnel_shift(const Expr &high, const Expr &low, const Expr &amount, const Ranges &ranges);

Expr count_ones(const Expr &a);
Expr leading_zeros(const Expr &a);
Expr trailing_zeros(const Expr &a);

Expr extract_bit_field(Type type, const Expr &a, const Expr &lowest_bit, const Ranges &ranges);
Expr concatenate_bits(Type type, const std::vector<Expr> &parts);

}  // namespace lanewise
