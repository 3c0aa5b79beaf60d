#include "math/small_float_bits.h"

#include "ir/conversions.h"
#include "math/real.h"

namespace lanewise::math {
namespace {

constexpr int float_infinity = 0x7f800000;
constexpr int half_infinity = 0x7c00;
constexpr int half_sign = 0x8000;
/// A float32 has this many more mantissa bits than a float16.
constexpr int extra_bits = 13;

constexpr int exponent_field(int exponent) {
    return (exponent + 127) << 23;
}

Real float_from(const Expr &word) {
    return Real(reinterpret(Float(32, word.type().lanes()), word));
}

Expr sign_bit_of(const Real &x) {
    return top_word(x) & std::numeric_limits<int32_t>::min();
}

/// The bits of a power of two whose last place, as a float32, is the last place that `x` has as a
/// float16. Adding the two makes the device round `x` there. For x = 1.0003 it is 2^13: floats of
/// that size step by 2^-10, so the sum is 2^13 + 1. All subnormals step by 2^-24.
Expr rounding_addend(const Real &x) {
    return max(top_word(x) & float_infinity, exponent_field(-14)) + (extra_bits << 23);
}

/// A plain comparison, since `lower_arithmetic` would give a strict one a test for NaN.
Expr fits_float16(const Real &x) {
    return LT::make(abs(x).expr(), make_const(x.type(), 65520));
}

/// `rounded`, unless `x` is a NaN or too large for a float16.
Real unless_overflow(const Real &x, const Real &rounded) {
    return choose(fits_float16(x), rounded, x * 0x1p127);
}

}  // namespace

Expr decode_small_float(Type type, const Expr &bits) {
    const Expr word = convert(UInt(32), bits) << 16;
    if (type.is_bfloat()) {
        return float_from(word).expr();
    }
    // With the top of the exponent set, an infinity or a NaN stays one under the scaling.
    const Expr fields = (word >> (16 - extra_bits)) | 0x70000000;
    const Real normal = float_from(fields) * 0x1p-112;
    // A subnormal has been given a leading one that it lacks. Only then is this the smaller.
    const Real subnormal = mad(normal, 2.0, -0x1p-14);
    return float_from(min(top_word(normal), top_word(subnormal)) | sign_bit_of(float_from(word)))
        .expr();
}

Expr encode_small_float(Type type, const Expr &value) {
    const Real x(value);
    const Expr word = as_unsigned(value);
    if (type.is_bfloat()) {
        const Expr rounded = (word + 0x7fff + ((word >> 16) & 1)) >> 16;
        return convert(UInt(16), select(is_nan(x), (word >> 16) | 0x40, rounded));
    }
    // The sum's low bits count last places, the leading one included, which carries into the
    // exponent.
    const Expr addend = rounding_addend(x);
    const Expr places = top_word(abs(x) + float_from(addend)) - addend;
    const Expr size = places + ((addend - exponent_field(extra_bits - 14)) >> extra_bits);
    const Expr number = select(fits_float16(x), size, half_infinity);
    return convert(UInt(16), as_unsigned(select(is_nan(x), half_sign - 1, number)) |
                                 ((word >> 16) & half_sign));
}

Expr round_to_small_float(Type type, const Expr &value) {
    if (type.is_bfloat()) {
        return decode_small_float(type, encode_small_float(type, value));
    }
    const Real x(value);
    const Real addend = float_from(rounding_addend(x));
    const Real size = (abs(x) + addend) - addend;
    return unless_overflow(x, float_from(top_word(size) | sign_bit_of(x))).expr();
}

Expr round_sum_to_small_float(Type type, const Expr &value) {
    if (type.is_bfloat()) {
        return round_to_small_float(type, value);
    }
    // Veltkamp's splitting keeps the leading 11 bits. A subnormal sum has fewer, and is exact.
    const Real x(value);
    const Real scaled = x * ((1 << extra_bits) + 1.0);
    return unless_overflow(x, scaled - (scaled - x)).expr();
}

}  // namespace lanewise::math
