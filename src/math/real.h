#pragma once

#include "ir/halide.h"

namespace lanewise {

/// A float32 or float64 expression, of any width, for writing numerical code. Its operators are
/// strict, so a driver keeps them as written. A number converts to a Real, and takes its type from
/// the other operand.
///
/// Code in these terms may count on what Vulkan promises and no more: sums and products are
/// rounded correctly (we ask for that to be to nearest), a quotient or a root is off by a few ULP,
/// and `mad` may or may not be fused.
class Real {
public:
    explicit Real(Expr expr) : expr_(std::move(expr)) {}
    Real(double number) : number_(number) {}  // NOLINT(google-explicit-constructor)

    const Expr &expr() const { return expr_; }
    Type type() const { return expr_.type(); }
    bool is_number() const { return !expr_.defined(); }
    bool is_double() const { return type().bits() == 64; }

    /// This as an expression of `type`, which must be its own unless it is a number.
    Expr as(Type type) const { return is_number() ? make_const(type, number_) : expr_; }

private:
    Expr expr_;
    double number_ = 0;
};

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

Real operator+(const Real &a, const Real &b);
Real operator-(const Real &a, const Real &b);
Real operator*(const Real &a, const Real &b);
Real operator/(const Real &a, const Real &b);
Real operator-(const Real &a);
Expr operator<(const Real &a, const Real &b);
Expr operator>(const Real &a, const Real &b);
Expr operator==(const Real &a, const Real &b);

/// a * b + c.
Real mad(const Real &a, const Real &b, const Real &c);
Real abs(const Real &a);
Real round(const Real &a);
Real floor(const Real &a);
/// The device's own square root, which is undefined below zero.
Real rough_sqrt(const Real &a);
/// At least one of the two values must be an expression.
Real choose(const Expr &condition, const Real &if_true, const Real &if_false);
/// An integer expression, converted to the type of `model`.
Real real_like(const Real &model, const Expr &integer);

/// A polynomial for each precision, from the highest power down.
struct Coefficients {
    std::initializer_list<double> float32, float64;
};

Real polynomial(const Real &x, const Coefficients &coefficients);

/// A number so large that a sum with it has no fraction. Such a sum rounds a small value, and
/// `shifted_integer` then has that value plus `offset` in its low 22 bits, as a uint32. That is
/// cheaper than rounding and converting.
Real integer_shifter(const Real &model, int offset = 0);
Expr shifted_integer(const Real &sum);

/// The layout of the top word: the 32 bits that hold a float's sign and exponent.
struct TopWord {
    int mantissa_bits;
    int exponent_bias;

    static TopWord of(const Real &x) {
        return x.is_double() ? TopWord{20, 1023} : TopWord{23, 127};
    }
    int mantissa_mask() const { return (1 << mantissa_bits) - 1; }
    int exponent_mask() const { return std::numeric_limits<int32_t>::max() - mantissa_mask(); }
};

/// The top word of `x`, as an int32.
Expr top_word(const Real &x);
Real with_top_word(const Real &x, const Expr &word);

/// The number of the type of `model` that has the uint32 top `word`, and zeros below it.
Real from_top_word(const Real &model, const Expr &word);

/// `x`, negated where the sign bit of `sign` is set.
Real with_sign_of(const Real &x, const Real &sign);

// These look at the bits, since a driver may assume that arithmetic never meets such values.
Expr is_nan(const Real &x);
Expr is_inf(const Real &x);
Expr is_finite(const Real &x);

/// `comparison` of `a` and `b`, made false for a NaN by the bits. NVIDIA's compiler turns a plain
/// comparison that chooses between its operands into a min or a max, which drops the NaN.
Expr unless_nan(const Expr &comparison, const Real &a, const Real &b);

/// A number held as the unevaluated sum of two floats.
struct RealPair {
    Real high, low;
};

/// `x` in two parts so short that the product of any two such parts is exact.
RealPair split(const Real &x);

/// c - a * b, for a product that is close to c, with the product taken exactly.
Real residual(const Real &c, const Real &a, const Real &b);

}  // namespace lanewise
