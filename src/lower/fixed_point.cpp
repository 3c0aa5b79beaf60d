#include "lower/fixed_point.h"

#include "ir/conversions.h"
#include "ir/intrinsics.h"
#include "lower/bit_operations.h"

#include <cmath>

namespace lanewise {
namespace {

/// The bits of an integer type that hold the magnitude of a positive value.
int value_bits(Type type) {
    return type.bits() - (type.is_int() ? 1 : 0);
}

/// Whether a result in `range`, computed on `promote(a)`, is exact.
bool has_room(const Expr &a, const ConstantInterval &range) {
    return range.is_bounded() && promote(a).type().can_represent(range);
}

Expr saturate_float(Type type, const Expr &a) {
    const double limit = std::ldexp(1.0, value_bits(type));
    const Expr raised = max(a, make_const(a.type(), type.is_int() ? -limit : 0.0));
    if (type.bits() < a.type().bits()) {
        return convert(type, min(raised, make_const(a.type(), limit - 1)));
    }
    // The largest integer is not a float, so it can't be reached by clamping.
    return select(a >= make_const(a.type(), limit), type.max(), convert(type, raised));
}

Expr saturate_integer(Type type, const Expr &a, const Ranges &ranges) {
    const ConstantInterval range = ranges.of(a);
    const ConstantInterval limits = ConstantInterval::bounds_of_type(type);
    Expr clamped = a;
    if (value_bits(type) < value_bits(a.type()) && !(range <= limits.max)) {
        clamped = min(clamped, constant_like(a, limits.max));
    }
    if (!(range >= limits.min)) {
        clamped = max(clamped, constant_like(a, limits.min));
    }
    return convert(type, clamped);
}

Expr two_word_shifted_product(const Expr &a, const Expr &b, const Expr &amount, Rounding rounding,
                              const Ranges &ranges) {
    const Type type = a.type();
    const int bits = type.bits();
    const Expr distance = convert(Int(32), min(amount, 2 * bits + 1));
    const Expr product_high = multiply_high(a, b);
    const Expr product_low = as_unsigned(a) * as_unsigned(b);

    Expr high = shift(product_high, Direction::Right, distance, ranges);
    Expr low = funnel_shift(product_high, product_low, distance, ranges);
    if (rounding == Rounding::Nearest) {
        const Expr half = funnel_shift(product_high, product_low, distance - 1, ranges) & 1;
        low = convert(type, as_unsigned(low) + as_unsigned(half));
        high = high + select(low == 0, half, make_zero(type));
    }

    if (ranges.of(amount) >= bits) {
        return low;
    }
    if (type.is_uint()) {
        return select(high == 0, low, type.max());
    }
    return select(high == (low >> (bits - 1)), low, (high >> (bits - 1)) ^ type.max());
}

}  // namespace

Expr saturate(Type type, const Expr &a, const Ranges &ranges) {
    const Type to = type.with_lanes(a.type().lanes());
    if (to.is_float()) {
        return convert(to, a);
    }
    return a.type().is_float() ? saturate_float(to, a) : saturate_integer(to, a, ranges);
}

Expr saturating_sum(const Expr &a, const Expr &b, const Ranges &ranges) {
    const Type type = a.type();
    if (type.is_float() || has_room(a, ranges.of(a) + ranges.of(b))) {
        return saturate(type, promote(a) + promote(b), ranges);
    }
    if (type.is_uint()) {
        return a + min(b, ~a);
    }
    return a + max(min(b, type.max() - max(a, 0)), type.min() - min(a, 0));
}

Expr saturating_difference(const Expr &a, const Expr &b, const Ranges &ranges) {
    const Type type = a.type();
    if (type.is_float() || has_room(a, ranges.of(a) - ranges.of(b))) {
        return saturate(type, promote(a) - promote(b), ranges);
    }
    if (type.is_uint()) {
        return max(a, b) - b;
    }
    return a - max(min(b, min(a, -1) - type.min()), max(a, -1) - type.max());
}

Expr absolute_difference(const Expr &a, const Expr &b) {
    const Expr larger = max(promote(a), promote(b));
    const Expr smaller = min(promote(a), promote(b));
    return convert(UInt(a.type().bits()), a.type().bits() < 32
                                              ? larger - smaller
                                              : as_unsigned(larger) - as_unsigned(smaller));
}

Expr halved_sum(const Expr &a, const Expr &b, Rounding rounding, const Ranges &ranges) {
    const bool nearest = rounding == Rounding::Nearest;
    if (has_room(a, ranges.of(a) + ranges.of(b) + ConstantInterval(0, 1))) {
        const Expr sum = promote(a) + promote(b);
        return convert(a.type(), (nearest ? sum + 1 : sum) >> 1);
    }
    const Expr half_of_odd_bits = (a ^ b) >> 1;
    return nearest ? (a | b) - half_of_odd_bits : (a & b) + half_of_odd_bits;
}

Expr halved_difference(const Expr &a, const Expr &b, const Ranges &ranges) {
    if (has_room(a, ranges.of(a) - ranges.of(b))) {
        return convert(a.type(), (promote(a) - promote(b)) >> 1);
    }
    return ((a ^ b) >> 1) - (~a & b);
}

Expr shifted_product(const Expr &a, const Expr &b, const Expr &amount, Rounding rounding,
                     const Ranges &ranges) {
    if (a.type().bits() >= 32) {
        return two_word_shifted_product(a, b, amount, rounding, ranges);
    }
    const Type wide = a.type().with_bits(32);
    const Expr product = convert(wide, a) * convert(wide, b);
    const auto shift_product = rounding == Rounding::Nearest ? rounding_shift : shift;
    return saturate(a.type(), shift_product(product, Direction::Right, amount, ranges), ranges);
}

}  // namespace lanewise
