#include "math/exponential.h"

#include "ir/conversions.h"

namespace lanewise::math {
namespace {

// scripts/fit_polynomials.py computes these coefficients.

// (exp(r) - 1 - r) / r^2 in r, for |r| <= 0.347.
const Coefficients exp_coefficients{
    {0.0013926268, 0.008363247, 0.041666552, 0.16666576, 0.5},
    {2.5100494788905042e-08, 2.76202305675069e-07, 2.7557268229963227e-06, 2.4801520996825697e-05,
     0.00019841269863201828, 0.0013888888917406447, 0.008333333333330032, 0.04166666666662374,
     0.16666666666666669, 0.5000000000000001}};

// (2 atanh(s) / s - 2) / s^2 in s^2, for |s| <= 0.172.
const Coefficients log_coefficients{{0.2958568, 0.39988655, 0.66666687},
                                    {0.13094416666525344, 0.1326802614042874, 0.15386267672882226,
                                     0.18181795124476754, 0.22222222396552982, 0.2857142857078221,
                                     0.4000000000000091, 0.6666666666666666}};

// (sinh(x) / x - 1) / x^2 in x^2, for |x| <= 1.
const Coefficients sinh_coefficients{
    {2.8062802e-06, 0.00019838102, 0.008333339, 0.16666667},
    {7.746178593018827e-13, 1.6057679623801638e-10, 2.5052117695907823e-08, 2.7557319191381816e-06,
     0.00019841269841324198, 0.008333333333333299, 0.16666666666666666}};

// (tanh(x) / x - 1) / x^2 in x^2, for |x| <= 0.625.
const Coefficients tanh_coefficients{
    {-0.0060946415, 0.020995755, -0.05385061, 0.13332768, -0.33333328},
    {-1.723197813108837e-05, 7.957557077391531e-05, -0.00023075725020369942, 0.0005874290537089334,
     -0.0014553071389320725, 0.0035920586284077074, -0.008863229796699783, 0.021869488258640404,
     -0.05396825396134124, 0.133333333333266, -0.3333333333333332}};

constexpr double ln2 = 0.6931471805599453;

/// ln 2, with a first part so short that its product with any exponent is exact.
RealPair split_ln2(const Real &model) {
    return model.is_double() ? RealPair{0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43}
                             : RealPair{0x1.62e4p-1, 0x1.7f7d1cp-20};
}

/// Past this, exp overflows or underflows.
double exp_limit(const Real &model) {
    return model.is_double() ? 750 : 105;
}

/// An integer k, as a float and in the low bits of `biased`, plus twice the exponent's bias.
struct Exponent {
    Real k;
    Expr biased;
};

/// The integer nearest to x * factor, but no more than `most`. What is left of a larger `x` makes
/// the polynomial overflow, and a NaN stays one there.
Exponent nearest_exponent(const Real &x, double factor, int most) {
    const int bias = 2 * TopWord::of(x).exponent_bias;
    const Real shifter = integer_shifter(x, bias);
    const Real sum(
        Min::make(mad(x, factor, shifter).expr(), integer_shifter(x, bias + most).as(x.type())));
    return {sum - shifter, shifted_integer(sum)};
}

Exponent nearest_exponent(const Real &x, double factor) {
    return nearest_exponent(x, factor, TopWord::of(x).exponent_bias + 3);
}

/// x - k ln 2.
Real rest_of(const Real &x, const Real &k) {
    const RealPair unit = split_ln2(x);
    return mad(k, -unit.low, mad(k, -unit.high, x));
}

/// exp(r) - 1, for |r| up to ln 2 / 2.
Real expm1_near_zero(const Real &r) {
    return mad(r * r, polynomial(r, exp_coefficients), r);
}

/// 2^k exp(r). It scales in two steps, since 2^k alone may be out of range.
Real scaled_exp(const Real &r, const Expr &biased) {
    const TopWord layout = TopWord::of(r);
    const Expr half = (biased << (layout.mantissa_bits - 1)) & layout.exponent_mask();
    const Real first = from_top_word(r, half);
    return mad(expm1_near_zero(r), first, first) *
           from_top_word(r, (biased << layout.mantissa_bits) - half);
}

/// exp(x) / 2, which is finite a little further than exp(x), for x >= 0.
Real half_exp(const Real &x) {
    const auto [k, biased] = nearest_exponent(x, 1 / ln2);
    return scaled_exp(rest_of(x, k), biased - 1);
}

/// exp(x) for x from 0 to 40, and at least exp(40) above that.
Real moderate_exp(const Real &x) {
    const TopWord layout = TopWord::of(x);
    const auto [k, biased] = nearest_exponent(x, 1 / ln2, 64);
    const Real power = from_top_word(x, (biased - layout.exponent_bias) << layout.mantissa_bits);
    return mad(expm1_near_zero(rest_of(x, k)), power, power);
}

/// A positive x as 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
struct LogArgument {
    Real k, f;
};

LogArgument reduce_for_log(const Real &x) {
    const TopWord layout = TopWord::of(x);
    const int sqrt_half = x.is_double() ? 0x3fe6a09e : 0x3f3504f3;
    // A subnormal float32 gets no such care: the CPU gives it none, and devices flush it.
    const Expr is_subnormal = x < std::numeric_limits<double>::min();
    const Real normal = x.is_double() ? choose(is_subnormal, x * 0x1p54, x) : x;
    const Expr offset = top_word(normal) - sqrt_half;
    const Real k = real_like(x, offset >> layout.mantissa_bits);
    const Real f = with_top_word(normal, (offset & layout.mantissa_mask()) + sqrt_half) - 1.0;
    return {x.is_double() ? choose(is_subnormal, k - 54.0, k) : k, f};
}

/// log(1 + f) - f. With s = f / (2 + f), the logarithm is 2 atanh(s), and 2s is f - s f.
Real log_excess(const Real &f) {
    const Real s = f / (f + 2.0);
    const Real square = s * s;
    return s * mad(square, polynomial(square, log_coefficients), -f);
}

/// `result` where `x` is positive and finite, and elsewhere the logarithm of `x`.
Real with_log_limits(const Real &x, const Real &result) {
    const Real limit = choose(x == 0.0, -infinity, choose(x < 0.0, not_a_number, x));
    return choose(x > 0.0 && x < infinity, result, limit);
}

/// log(1 + u), accurate for small u too.
Real log_one_plus(const Real &u) {
    const Real sum = u + 1.0;
    const Real lost = (u - (sum - 1.0)) / sum;
    return log(sum) + choose(sum < 0x1p60, lost, 0.0);
}

/// log(1 + u) for moderate `x`. For large `x`, where `u` would overflow, log(2x).
Real inverse_hyperbolic(const Real &x, const Real &u) {
    const Expr is_large = x > 0x1p28;
    const Real result = log_one_plus(choose(is_large, x - 1.0, u));
    return choose(is_large, result + ln2, result);
}

/// a + b and its rounding error, where a is zero or the larger.
RealPair exact_sum(const Real &a, const Real &b) {
    const Real sum = a + b;
    return {sum, b - (sum - a)};
}

/// x^y for x >= 0, as exp2(y log2(x)). Like the CPU's, its error grows with |y log(x)|.
Real float32_power(const Real &x, const Real &y) {
    const auto [k, f] = reduce_for_log(x);
    const Real log2_x = with_log_limits(x, mad(f + log_excess(f), 1 / ln2, k));
    const Real t = y * log2_x;
    const auto [whole, biased] = nearest_exponent(t, 1);
    return choose(t < -exp_limit(x) / ln2, 0.0, scaled_exp((t - whole) * ln2, biased));
}

/// log(x) for a positive, finite float64, to about six bits more than one float64 holds.
RealPair extended_log(const Real &x) {
    const auto [k, f] = reduce_for_log(x);
    const RealPair divisor = exact_sum(2.0, f);
    const Real s = f / divisor.high;
    const Real s_low = mad(-s, divisor.low, residual(f, s, divisor.high)) / divisor.high;
    const Real square = s * s;
    const Real tail =
        mad(s * square, polynomial(square, log_coefficients), s_low * mad(square, 2.0, 2.0));
    const RealPair unit = split_ln2(x);
    const RealPair head = exact_sum(k * unit.high, s * 2.0);
    return exact_sum(head.high, mad(k, unit.low, head.low) + tail);
}

/// x^y for x >= 0. The CPU calls the C library, so exp gets its argument in extended precision.
Real float64_power(const Real &x, const Real &y) {
    const RealPair log_x = extended_log(x);
    const Real t = y * with_log_limits(x, log_x.high);
    const Real t_low = mad(y, log_x.low, -residual(t, y, log_x.high));
    const auto [k, biased] = nearest_exponent(t, 1 / ln2);
    const Real r = rest_of(t, k);
    return choose(t < -exp_limit(x), 0.0,
                  scaled_exp(choose(t < exp_limit(x), r + t_low, r), biased));
}

}  // namespace

Real exp(const Real &x) {
    const auto [k, biased] = nearest_exponent(x, 1 / ln2);
    return choose(x < -exp_limit(x), 0.0, scaled_exp(rest_of(x, k), biased));
}

Real log(const Real &x) {
    const auto [k, f] = reduce_for_log(x);
    const RealPair unit = split_ln2(x);
    return with_log_limits(x, mad(k, unit.high, f + mad(k, unit.low, log_excess(f))));
}

Real pow(const Real &x, const Real &y) {
    const Real base = abs(x);
    return pow_from_size(x, y, x.is_double() ? float64_power(base, y) : float32_power(base, y));
}

Real pow_from_size(const Real &x, const Real &y, const Real &power) {
    const Real size = choose(abs(x) == 1.0 && (x > 0.0 || !is_nan(y)), 1.0, power);
    const Real half = y * 0.5;
    const Expr is_whole = floor(y) == y;
    const Expr is_odd = is_whole && !(floor(half) == half);
    Real result = choose(is_odd, with_sign_of(size, x), size);
    result = choose(x < 0.0 && x > -infinity && !is_whole, not_a_number, result);
    if (!x.is_double()) {
        // On the CPU, a float32 zero to a negative power is zero too.
        result = choose(x == 0.0, 0.0, result);
    }
    return choose(y == 0.0, 1.0, result);
}

Real sinh(const Real &x) {
    const Real size = abs(x);
    const Real square = x * x;
    const Real small = mad(size * square, polynomial(square, sinh_coefficients), size);
    const Real half = half_exp(size);
    return with_sign_of(choose(size < 1.0, small, half - 0.25 / half), x);
}

Real cosh(const Real &x) {
    const Real half = half_exp(abs(x));
    return half + 0.25 / half;
}

Real tanh(const Real &x) {
    const Real size = abs(x);
    const Real square = x * x;
    const Real small = mad(size * square, polynomial(square, tanh_coefficients), size);
    return with_sign_of(choose(size < 0.625, small, 1.0 - 2.0 / (moderate_exp(size * 2.0) + 1.0)),
                        x);
}

Real asinh(const Real &x) {
    const Real size = abs(x);
    const Real square = x * x;
    const Real u = size + square / (rough_sqrt(square + 1.0) + 1.0);
    return with_sign_of(inverse_hyperbolic(size, u), x);
}

Real acosh(const Real &x) {
    const Real t = x - 1.0;
    return choose(x < 1.0, not_a_number, inverse_hyperbolic(x, t + rough_sqrt(t * (x + 1.0))));
}

Real atanh(const Real &x) {
    const Real size = abs(x);
    // 2x / (1 - x), arranged so that the division's error fades for small x.
    const Real twice = size * 2.0;
    const Real inside = log_one_plus(mad(twice, size / (1.0 - size), twice)) * 0.5;
    return with_sign_of(choose(size == 1.0, infinity, choose(size > 1.0, not_a_number, inside)), x);
}

}  // namespace lanewise::math
