#include "math/angle_reduction.h"

#include "ir/conversions.h"
#include "ir/expansion.h"
#include "ir/intrinsics.h"

namespace lanewise::math {
namespace {

/// pi / 2 as a sum. Each part but the last is so short that its product with the number of right
/// angles in a moderate angle is exact.
const std::vector<double> float32_half_pi{0x1.922p0, -0x1.2aep-18, -0x1.deap-31, 0x1.184698p-44};
const std::vector<double> float64_half_pi{0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                          0x1.b839a252049c1p-104};

/// The binary digits of 2 / pi, with 64 zeros before the point.
constexpr int digits_before_point = 64;
constexpr uint32_t two_over_pi[] = {
    0x00000000, 0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041,
    0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e,
    0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b,
    0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d,
    0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046};

/// The words of a long unsigned integer, the least significant first.
using Words = std::vector<Expr>;

/// Cody and Waite's method.
Angle reduce_moderate(const Real &x) {
    const Real sum = mad(x, 1 / half_pi, integer_shifter(x));
    const Real count = sum - integer_shifter(x);
    Real rest = x;
    for (const double part : x.is_double() ? float64_half_pi : float32_half_pi) {
        rest = mad(count, -part, rest);
    }
    return {shifted_integer(sum), rest};
}

/// `count` words of two_over_pi, from the digit `first` on. The words are picked by selects, one
/// round for each bit of the word's number, since an array would have to live in memory.
Words digits_from(const Expr &first, int largest_first, size_t count) {
    const auto last_start = static_cast<size_t>(largest_first / 32);
    std::vector<Expr> table;
    for (size_t i = 0; i <= last_start + count; i++) {
        table.push_back(make_const(first.type(), two_over_pi[i]));
    }
    for (size_t step = 1; step <= last_start; step *= 2) {
        const Expr skip = (first & static_cast<int>(32 * step)) != 0;
        for (size_t i = 0; i + step < table.size(); i++) {
            table[i] = select(skip, table[i + step], table[i]);
        }
    }
    const Expr offset = first & 31;
    const Expr complement = 31 - offset;
    Words words;
    for (size_t i = count; i > 0; i--) {
        words.push_back((table[i - 1] << offset) | ((table[i] >> 1) >> complement));
    }
    return words;
}

/// a * b, in as many words as `a` has.
Words wrapping_product(const Words &a, const Words &b) {
    const Expr zero = make_zero(a[0].type());
    Words product(a.size(), zero);
    for (size_t j = 0; j < b.size(); j++) {
        Expr carry = zero;
        for (size_t i = 0; i + j < a.size(); i++) {
            const Expr low = a[i] * b[j] + carry;
            const Expr sum = low + product[i + j];
            carry = multiply_high(a[i], b[j]) + convert(zero.type(), low < carry) +
                    convert(zero.type(), sum < low);
            product[i + j] = sum;
        }
    }
    return product;
}

/// Payne and Hanek's method: x is an integer times a power of two, so only a window of the digits
/// of 2 / pi bears on the angle modulo a turn.
Angle reduce_large(const Real &x) {
    const TopWord layout = TopWord::of(x);
    const Expr top = as_unsigned(top_word(x));
    const Expr leading = (top & layout.mantissa_mask()) | (layout.mantissa_mask() + 1);
    const Words mantissa = x.is_double() ? Words{low_word(x.expr()), leading} : Words{leading};

    // The window starts at the digit that is worth two right angles in the mantissa's last place.
    const int fraction_bits = x.is_double() ? 52 : 23;
    const int exponent_to_digit = layout.exponent_bias + fraction_bits + 2 - digits_before_point;
    const Words window =
        digits_from((top >> layout.mantissa_bits) - exponent_to_digit,
                    2 * layout.exponent_bias - exponent_to_digit, 3 * mantissa.size());
    Words turns = wrapping_product(window, mantissa);

    constexpr int right_angle_bit = 30;
    const Expr right_angles = (turns.back() + (1 << (right_angle_bit - 1))) >> right_angle_bit;
    turns.back() = turns.back() - (right_angles << right_angle_bit);

    // Complementing a negative rest first means that the sum below never cancels.
    const Expr sign = as_unsigned(convert(Int(32), turns.back()) >> 31);
    Real size = real_like(x, turns[0] ^ sign);
    for (size_t i = 1; i < turns.size(); i++) {
        size = mad(size, 0x1p-32, real_like(x, turns[i] ^ sign));
    }
    const Real rest = size * (half_pi / (1 << right_angle_bit));
    return {right_angles, choose(sign == 0, rest, -rest)};
}

}  // namespace

double largest_moderate_angle(Type type) {
    return type.bits() == 64 ? 1.6e6 : 6400;
}

Real of_reduced_angle(const Real &x, Angles angles, Real (*function)(const Angle &)) {
    if (angles == Angles::Large) {
        return choose(is_finite(x), function(reduce_large(x)), not_a_number);
    }
    Real moderate = function(reduce_moderate(x));
    if (angles == Angles::Moderate) {
        return moderate;
    }
    const Expr is_large = x > largest_moderate_angle(x.type());

    // The slow path is an expansion of its own, so that its lets stay inside the branch.
    Expansion branch;
    const Real angle(branch.placeholder(x.expr()));
    const Real large = of_reduced_angle(angle, Angles::Large, function);
    const Real either = choose(is_large, Real(branch.finish(large.expr())), moderate);

    const Expr any_is_large =
        x.type().is_scalar() ? is_large : VectorReduce::make(VectorReduce::Or, is_large, 1);
    return Real(Call::make(x.type(), Call::if_then_else,
                           {any_is_large, either.expr(), moderate.expr()}, Call::PureIntrinsic));
}

}  // namespace lanewise::math
