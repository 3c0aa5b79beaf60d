#include "math/real.h"

#include "ir/conversions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"

#include <cmath>

namespace lanewise {
namespace {

Type type_of_either(const Real &a, const Real &b) {
    return a.is_number() ? b.type() : a.type();
}

Real arithmetic(Call::IntrinsicOp op, const Real &a, const Real &b) {
    const Type type = type_of_either(a, b);
    return Real(Call::make(type, op, {a.as(type), b.as(type)}, Call::PureIntrinsic));
}

Expr comparison(Call::IntrinsicOp op, const Real &a, const Real &b) {
    const Type type = type_of_either(a, b);
    return Call::make(Bool(type.lanes()), op, {a.as(type), b.as(type)}, Call::PureIntrinsic);
}

Real call_extern(const std::string &function, const std::vector<Expr> &args) {
    const Type type = args[0].type();
    return Real(MathCall{function, type.bits()}.make(type, args));
}

/// The top word without its sign, and with its lowest bit set if any lower bit is.
Expr sticky_magnitude(const Real &x) {
    const Expr size = top_word(x) & std::numeric_limits<int32_t>::max();
    return x.is_double() ? size | convert(Int(32), low_word(x.expr()) != 0) : size;
}

}  // namespace

Real operator+(const Real &a, const Real &b) {
    return arithmetic(Call::strict_add, a, b);
}

Real operator-(const Real &a, const Real &b) {
    return arithmetic(Call::strict_sub, a, b);
}

Real operator*(const Real &a, const Real &b) {
    return arithmetic(Call::strict_mul, a, b);
}

Real operator/(const Real &a, const Real &b) {
    return arithmetic(Call::strict_div, a, b);
}

Real operator-(const Real &a) {
    if (const std::optional<double> constant = as_const_float(a.as(Float(64)))) {
        return a.is_number() ? Real(-*constant) : Real(make_const(a.type(), -*constant));
    }
    return Real(make_intrinsic(Intrinsic::Negate, a.type(), {a.expr()}));
}

Expr operator<(const Real &a, const Real &b) {
    return comparison(Call::strict_lt, a, b);
}

Expr operator>(const Real &a, const Real &b) {
    return b < a;
}

Expr operator==(const Real &a, const Real &b) {
    return comparison(Call::strict_eq, a, b);
}

Real mad(const Real &a, const Real &b, const Real &c) {
    const Type type = type_of_either(a, b);
    return call_extern("fma", {a.as(type), b.as(type), c.as(type)});
}

Real abs(const Real &a) {
    return Real(Halide::abs(a.expr()));
}

Real round(const Real &a) {
    return Real(Halide::round(a.expr()));
}

Real floor(const Real &a) {
    return call_extern("floor", {a.expr()});
}

Real rough_sqrt(const Real &a) {
    return call_extern("sqrt", {a.expr()});
}

Real choose(const Expr &condition, const Real &if_true, const Real &if_false) {
    const Type type = type_of_either(if_true, if_false);
    return Real(Select::make(condition, if_true.as(type), if_false.as(type)));
}

Real real_like(const Real &model, const Expr &integer) {
    return Real(convert(model.type(), integer));
}

Real polynomial(const Real &x, const Coefficients &coefficients) {
    const auto &terms = x.is_double() ? coefficients.float64 : coefficients.float32;
    Expr sum = make_const(x.type(), *terms.begin());
    for (const double *term = terms.begin() + 1; term != terms.end(); ++term) {
        // No step cancels, and Adreno's compilers make two instructions of a strict `mad`.
        sum = Add::make(Mul::make(sum, x.expr()), make_const(x.type(), *term));
    }
    return Real(sum);
}

Real integer_shifter(const Real &model, int offset) {
    return (model.is_double() ? 0x1.8p52 : 0x1.8p23) + offset;
}

Expr shifted_integer(const Real &sum) {
    return sum.is_double() ? low_word(sum.expr()) : as_unsigned(sum.expr());
}

Expr top_word(const Real &x) {
    return x.is_double() ? convert(Int(32), high_word(x.expr()))
                         : reinterpret(x.type().with_code(Type::Int), x.expr());
}

Real with_top_word(const Real &x, const Expr &word) {
    return Real(x.is_double() ? join_words(x.type(), as_unsigned(word), low_word(x.expr()))
                              : reinterpret(x.type(), word));
}

Real from_top_word(const Real &model, const Expr &word) {
    return Real(model.is_double() ? join_words(model.type(), word, make_zero(word.type()))
                                  : reinterpret(model.type(), word));
}

Real with_sign_of(const Real &x, const Real &sign) {
    return with_top_word(x, top_word(x) ^ (top_word(sign) & std::numeric_limits<int32_t>::min()));
}

Expr is_nan(const Real &x) {
    return sticky_magnitude(x) > TopWord::of(x).exponent_mask();
}

Expr is_inf(const Real &x) {
    return sticky_magnitude(x) == TopWord::of(x).exponent_mask();
}

Expr is_finite(const Real &x) {
    const int mask = TopWord::of(x).exponent_mask();
    return (top_word(x) & mask) != mask;
}

Expr unless_nan(const Expr &comparison, const Real &a, const Real &b) {
    Expr result = comparison;
    for (const Real &operand : {a, b}) {
        const std::optional<double> constant = as_const_float(operand.as(type_of_either(a, b)));
        if (!constant || std::isnan(*constant)) {
            result = result && !is_nan(operand);
        }
    }
    return result;
}

RealPair split(const Real &x) {
    if (x.is_double()) {
        // Masking would leave 27 bits in one part. Rounding leaves 26 and a sign.
        const Real scaled = x * (0x1p27 + 1);
        const Real high = scaled - (scaled - x);
        return {high, x - high};
    }
    const Real high = with_top_word(x, top_word(x) & -(1 << 12));
    return {high, x - high};
}

Real residual(const Real &c, const Real &a, const Real &b) {
    const RealPair x = split(a);
    const RealPair y = a.expr().same_as(b.expr()) ? x : split(b);
    const Real minus_high = -x.high;
    const Real minus_low = -x.low;
    const Real leading = mad(minus_high, y.low, mad(minus_high, y.high, c));
    return mad(minus_low, y.low, mad(minus_low, y.high, leading));
}

}  // namespace lanewise
