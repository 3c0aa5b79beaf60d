#include "math/trigonometric.h"

namespace lanewise::math {
namespace {

// scripts/fit_polynomials.py computes these coefficients.

// (sin(r) / r - 1) / r^2 in r^2, for |r| <= 0.788.
const Coefficients sin_coefficients{{-0.00019586197, 0.0083327405, -0.16666664},
                                    {1.5917185376318476e-10, -2.5051118699336856e-08,
                                     2.755731603926577e-06, -0.00019841269836636156,
                                     0.008333333333330866, -0.16666666666666666}};

// (cos(r) - 1) / r^2 in r^2, for |r| <= 0.788.
const Coefficients cos_coefficients{{2.4461531e-05, -0.0013887571, 0.04166665, -0.5},
                                    {-1.1367310423814858e-11, 2.087587502352665e-09,
                                     -2.7557315492185595e-07, 2.4801587293479255e-05,
                                     -0.00138888888888805, 0.04166666666666664, -0.5}};

// (atan(t) / t - 1) / t^2 in t^2, for |t| <= 1.
const Coefficients atan_coefficients{
    {-0.0023869972, 0.013507771, -0.03587154, 0.06250169, -0.0865688, 0.110337645, -0.14278568,
     0.1999974, -0.3333333},
    {1.806195461861215e-05, -0.00019996189377901382, 0.0010496035084968515, -0.0034958859739163094,
     0.008368931178450162,  -0.015535152475414177,   0.023696731580048622,  -0.031277189066996385,
     0.03749486812535247,   -0.04260356632601652,    0.04737749579527779,   -0.052579733342841106,
     0.05881506877793656,   -0.06666564699289104,    0.07692298971033217,   -0.09090908590891934,
     0.11111111093490827,   -0.14285714285384132,    0.1999999999999753,    -0.3333333333333333}};

// (asin(s) / s - 1) / s^2 in s^2, for |s| <= 0.5.
const Coefficients asin_coefficients{
    {0.038085025, 0.026554542, 0.04500138, 0.07498855, 0.16666673},
    {0.028757851367421566, -0.014851887071247204, 0.01740087944269402, 0.005457506718640358,
     0.01032281435018578, 0.011479177415184906, 0.013971212973552933, 0.017352392720869973,
     0.02237217294214989, 0.030381944138531247, 0.04464285714635543, 0.07499999999998433,
     0.16666666666666669}};

/// x + x^3 p(x^2), given x^2 as `square`.
Real odd_series(const Real &x, const Real &square, const Coefficients &p) {
    return mad(x * square, polynomial(square, p), x);
}

struct SineAndCosine {
    Real sine, cosine;
};

SineAndCosine near_zero(const Real &r) {
    const Real square = r * r;
    return {odd_series(r, square, sin_coefficients),
            mad(square, polynomial(square, cos_coefficients), 1.0)};
}

Real sine(const Angle &angle) {
    const auto [s, c] = near_zero(angle.rest);
    const Real size = choose((angle.right_angles & 1) == 0, s, c);
    const Expr sign = (angle.right_angles & 2) << 30;
    return with_top_word(size, top_word(size) ^ cast(sign.type().with_code(Type::Int), sign));
}

Real cosine(const Angle &angle) {
    return sine({angle.right_angles + 1, angle.rest});
}

Real tangent(const Angle &angle) {
    const auto [s, c] = near_zero(angle.rest);
    const Expr is_even = (angle.right_angles & 1) == 0;
    return choose(is_even, s, -c) / choose(is_even, c, s);
}

/// `count` right angles less `angle`, with the part of pi / 2 that one float can't hold.
Real right_angles_minus(double count, const Real &angle) {
    const double excess = angle.is_double() ? -0x1.1a62633145c07p-54 : 0x1.777a5cp-25;
    return count * half_pi - (angle + count * excess);
}

/// For |x| up to 1/2, asin |x|. Above that, where the slope grows without bound, acos |x| / 2.
Real folded_asin(const Real &size, const Expr &is_high) {
    const Real square = choose(is_high, mad(size, -0.5, 0.5), size * size);
    return odd_series(choose(is_high, rough_sqrt(square), size), square, asin_coefficients);
}

/// atan(t), or atan(1 / t) where `is_inverted`, for t from 0 to 1.
Real folded_atan(const Real &t, const Expr &is_inverted) {
    const Real angle = odd_series(t, t * t, atan_coefficients);
    return choose(is_inverted, right_angles_minus(1, angle), angle);
}

}  // namespace

Real sin(const Real &x, Angles angles) {
    return with_sign_of(of_reduced_angle(abs(x), angles, sine), x);
}

Real cos(const Real &x, Angles angles) {
    return of_reduced_angle(abs(x), angles, cosine);
}

Real tan(const Real &x, Angles angles) {
    return with_sign_of(of_reduced_angle(abs(x), angles, tangent), x);
}

Real asin(const Real &x) {
    const Real size = abs(x);
    const Expr is_high = size > 0.5;
    const Real folded = folded_asin(size, is_high);
    const Real angle = choose(is_high, right_angles_minus(1, folded * 2.0), folded);
    return with_sign_of(choose(size > 1.0, not_a_number, angle), x);
}

Real acos(const Real &x) {
    const Real size = abs(x);
    const Expr is_high = size > 0.5;
    const Real folded = folded_asin(size, is_high);
    const Real twice = folded * 2.0;
    const Real angle = choose(is_high, choose(x < 0.0, right_angles_minus(2, twice), twice),
                              right_angles_minus(1, with_sign_of(folded, x)));
    return choose(size > 1.0, not_a_number, angle);
}

Real atan(const Real &x) {
    const Real size = abs(x);
    const Expr is_steep = size > 1.0;
    return with_sign_of(folded_atan(choose(is_steep, 1.0 / size, size), is_steep), x);
}

Real atan2(const Real &y, const Real &x) {
    const Real rise = abs(y);
    const Real run = abs(x);
    const Expr is_steep = unless_nan(rise > run, rise, run);
    const Real shorter = choose(is_steep, run, rise);
    const Real longer = choose(is_steep, rise, run);
    // A device need not divide accurately by its very largest numbers.
    const Real scale(select(longer > 0x1p126, make_const(x.type(), 0.25), make_one(x.type())));
    const Real ratio = (shorter * scale) / (longer * scale);
    // Two zeros have the slope 0, and two infinities the slope 1.
    const Real slope = choose(shorter == longer, choose(longer == 0.0, longer, 1.0), ratio);
    const Real angle = folded_atan(slope, is_steep);
    return with_sign_of(choose(top_word(x) < 0, right_angles_minus(2, angle), angle), y);
}

}  // namespace lanewise::math
