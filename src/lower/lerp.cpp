#include "lower/lerp.h"

#include "ir/conversions.h"
#include "ir/intrinsics.h"
#include "lower/fixed_point.h"
#include "lower/integer_division.h"

namespace lanewise {
namespace {

uint64_t all_ones(int bits) {
    return ~uint64_t{0} >> (64 - bits);
}

Expr interpolate_floats(const Expr &from, const Expr &to, const Expr &weight) {
    Expr fraction = weight;
    if (!weight.type().is_float()) {
        const double unit = 1 / static_cast<double>(all_ones(weight.type().bits()));
        fraction = convert(from.type(), weight) * make_const(from.type(), unit);
    }
    return convert(from.type(), from * (make_one(from.type()) - fraction) + to * fraction);
}

/// `weight` as a uint32, on the scale where `bits` ones stand for 1.
Expr scale_weight(const Expr &weight, int bits, const Ranges &ranges) {
    const Type type = weight.type();
    const Type word = UInt(32, type.lanes());
    if (type.is_float() && bits < type.bits()) {
        const Expr scaled = weight * make_const(type, all_ones(bits));
        return convert(word, convert(UInt(bits), scaled));
    }
    if (type.is_float()) {
        // The CPU truncates weight * (2^32 - 1) in float64. That is the last integer below
        // weight * 2^32, which float32 can find exactly.
        const Expr above = ceil(weight * make_const(type, 0x1p32));
        return select(weight >= 1, word.max(), max(convert(word, above), 1) - 1);
    }
    if (type.bits() <= bits) {
        const uint64_t factor = all_ones(bits) / all_ones(type.bits());
        return factor == 1 ? convert(word, weight)
                           : convert(word, weight) * make_const(word, factor);
    }
    // The CPU keeps only 32 bits of the factor, even for a 64-bit weight.
    const auto factor = static_cast<int32_t>(all_ones(type.bits()) / all_ones(bits));
    const Expr scaled = euclidean_quotient(weight, constant_like(weight, factor), ranges);
    return convert(word, convert(UInt(bits), scaled));
}

Expr carry_of(const Expr &sum, const Expr &addend) {
    return convert(sum.type(), sum < addend);
}

/// (from * (m - weight) + to * weight) / m, to the nearest integer, where m is `bits` ones.
/// With t the numerator plus 2^(bits - 1), that is (t + (t >> bits)) >> bits.
Expr blend(const Expr &from, const Expr &to, const Expr &weight, int bits) {
    const Expr rest = make_const(weight.type(), all_ones(bits)) - weight;
    const Expr half = make_const(weight.type(), uint64_t{1} << (bits - 1));
    const Expr first = from * rest;
    const Expr both = first + to * weight;
    const Expr low = both + half;
    if (bits < 32) {
        return (low + (low >> bits)) >> bits;
    }
    const Expr high = multiply_high(from, rest) + multiply_high(to, weight) +
                      carry_of(both, first) + carry_of(low, half);
    return high + carry_of(low + high, low);
}

}  // namespace

Expr interpolate(const Expr &from, const Expr &to, const Expr &weight, const Ranges &ranges) {
    const Type type = from.type();
    if (type.is_float()) {
        return interpolate_floats(from, to, weight);
    }
    if (type.is_bool()) {
        const Type scale = weight.type();
        if (scale.is_bool()) {
            return select(weight, to, from);
        }
        const Expr half = scale.is_float() ? make_const(scale, 0.5)
                                           : make_const(scale, all_ones(scale.bits()) / 2);
        return select(weight > half, to, from);
    }

    // Signed values are moved up into the unsigned range, and the result is moved back.
    const Expr bias = make_const(UInt(32, type.lanes()), uint64_t{1} << (type.bits() - 1));
    const auto raise = [&](const Expr &e) {
        return type.is_int() ? convert(UInt(32), e) + bias : convert(UInt(32), e);
    };
    const Expr result =
        blend(raise(from), raise(to), scale_weight(weight, type.bits(), ranges), type.bits());
    return convert(type, type.is_int() ? result - bias : result);
}

}  // namespace lanewise
