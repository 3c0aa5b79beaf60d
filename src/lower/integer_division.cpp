#include "lower/integer_division.h"

#include "ir/constant_lanes.h"
#include "ir/conversions.h"

// Every division is done on unsigned values, where all APIs agree and nothing overflows.
namespace lanewise {
namespace {

/// The magnitude of `b`, or 1 in place of zero.
Expr safe_divisor(const Expr &b, const Ranges &ranges) {
    const Expr size = magnitude(b, ranges);
    if (const auto constant = as_const_uint(size)) {
        return make_const(size.type(), std::max<uint64_t>(*constant, 1));
    }
    return ranges.of(b).contains(0) ? max(size, 1) : size;
}

/// For small dividends, a 32-bit product and a shift. Drivers don't know the range, so they would
/// take the upper half of a product, which is slower. Undefined if no multiplier is small enough.
Expr divide_by_multiplying(const Expr &a, const Expr &divisor, const ConstantInterval &range) {
    constexpr uint64_t largest = std::numeric_limits<uint32_t>::max();
    const std::optional<uint64_t> d = as_const_uint(divisor);
    if (!d || a.type().bits() != 32 || !range.max_defined) {
        return {};
    }
    const auto most = static_cast<uint64_t>(range.max);
    for (int shift = 0; shift < 32; shift++) {
        const uint64_t scale = uint64_t{1} << shift;
        const uint64_t multiplier = (scale + *d - 1) / *d;
        const uint64_t excess = multiplier * *d - scale;
        if (most * excess < scale && most * multiplier <= largest) {
            return (a * make_const(a.type(), multiplier)) >> shift;
        }
    }
    return {};
}

Expr unsigned_quotient(const Expr &a, const Expr &divisor, const ConstantInterval &range) {
    if (const auto shift = is_const_power_of_two_integer(divisor)) {
        return a >> *shift;
    }
    const Expr cheap = divide_by_multiplying(a, divisor, range);
    return cheap.defined()
               ? cheap
               : Call::make(a.type(), Call::div_round_to_zero, {a, divisor}, Call::PureIntrinsic);
}

Expr unsigned_remainder(const Expr &a, const Expr &divisor, const ConstantInterval &range) {
    if (is_const_power_of_two_integer(divisor)) {
        return a & make_const(a.type(), *as_const_uint(divisor) - 1);
    }
    const Expr cheap = divide_by_multiplying(a, divisor, range);
    return cheap.defined()
               ? a - cheap * divisor
               : Call::make(a.type(), Call::mod_round_to_zero, {a, divisor}, Call::PureIntrinsic);
}

Expr wrapping_negation(const Expr &a) {
    const Expr bits = as_unsigned(a);
    return convert(a.type(), make_zero(bits.type()) - bits);
}

Expr negate_if_negative(const Expr &value, const Expr &sign, const Ranges &ranges) {
    const ConstantInterval range = ranges.of(sign);
    if (range >= 0) {
        return value;
    }
    const Expr negated = wrapping_negation(value);
    return range < 0 ? negated : select(sign < 0, negated, value);
}

/// Turns a quotient by safe_divisor(b) into one by `b`.
Expr apply_divisor_sign(const Expr &quotient, const Expr &b, const Ranges &ranges) {
    const Expr result = negate_if_negative(quotient, b, ranges);
    return ranges.of(b).contains(0) ? select(b == 0, make_zero(result.type()), result) : result;
}

/// All ones where the signed `a` is negative.
Expr sign_mask(const Expr &a) {
    return as_unsigned(a >> (a.type().bits() - 1));
}

template <Expr (*operation)(const Expr &, const Expr &, const Ranges &)>
Expr in_32_bits(const Expr &a, const Expr &b, const Ranges &ranges) {
    return convert(a.type(), operation(promote(a), promote(b), ranges));
}

}  // namespace

Expr magnitude(const Expr &a, const Ranges &ranges) {
    const ConstantInterval range = ranges.of(a);
    const Type type = a.type().with_code(Type::UInt);
    if (range >= 0) {
        return as_unsigned(a);
    }
    if (range.is_single_point()) {
        return make_const(type, uint64_t{0} - static_cast<uint64_t>(range.min));
    }

    const Expr wide = promote(a);
    return convert(type, max(wide, wide.type() == a.type() ? wrapping_negation(a) : -wide));
}

Expr euclidean_quotient(const Expr &a, const Expr &b, const Ranges &ranges) {
    if (const auto shift = is_const_power_of_two_integer(b); shift && !a.type().is_bool()) {
        return a >> *shift;
    }
    if (a.type().bits() < 32) {
        return in_32_bits<euclidean_quotient>(a, b, ranges);
    }
    const Expr divisor = safe_divisor(b, ranges);
    const ConstantInterval range = ranges.of(a);
    Expr quotient;
    if (const auto shift = is_const_power_of_two_integer(divisor)) {
        quotient = a >> *shift;
    } else if (range >= 0) {
        quotient = unsigned_quotient(as_unsigned(a), divisor, range);
    } else {
        // For negative a, floor(a / d) is ~(~a / d).
        const Expr sign = sign_mask(a);
        quotient = unsigned_quotient(as_unsigned(a) ^ sign, divisor, abs(range)) ^ sign;
    }
    return apply_divisor_sign(convert(a.type(), quotient), b, ranges);
}

Expr euclidean_remainder(const Expr &a, const Expr &b, const Ranges &ranges) {
    if (a.type().bits() < 32) {
        return in_32_bits<euclidean_remainder>(a, b, ranges);
    }
    const Expr divisor = safe_divisor(b, ranges);
    const ConstantInterval range = ranges.of(a);
    if (is_const_power_of_two_integer(divisor)) {
        return a & make_const(a.type(), *as_const_uint(divisor) - 1);
    }
    if (range >= 0) {
        return convert(a.type(), unsigned_remainder(as_unsigned(a), divisor, range));
    }
    // For negative a, the remainder is d + ~(~a % d).
    const Expr sign = sign_mask(a);
    const Expr remainder = unsigned_remainder(as_unsigned(a) ^ sign, divisor, abs(range));
    return convert(a.type(), (remainder ^ sign) + (divisor & sign));
}

Expr truncated_quotient(const Expr &a, const Expr &b, const Ranges &ranges) {
    if (a.type().bits() < 32) {
        return in_32_bits<truncated_quotient>(a, b, ranges);
    }
    const Expr size =
        unsigned_quotient(magnitude(a, ranges), safe_divisor(b, ranges), abs(ranges.of(a)));
    return apply_divisor_sign(negate_if_negative(convert(a.type(), size), a, ranges), b, ranges);
}

Expr truncated_remainder(const Expr &a, const Expr &b, const Ranges &ranges) {
    if (a.type().bits() < 32) {
        return in_32_bits<truncated_remainder>(a, b, ranges);
    }
    const Expr size =
        unsigned_remainder(magnitude(a, ranges), safe_divisor(b, ranges), abs(ranges.of(a)));
    return negate_if_negative(convert(a.type(), size), a, ranges);
}

}  // namespace lanewise
