#include "math/math_functions.h"

#include "ir/forms.h"
#include "math/exponential.h"
#include "math/float_division.h"
#include "math/trigonometric.h"

namespace lanewise {
namespace {

Real fast_inverse(const Real &x) {
    return 1.0 / x;
}

const std::map<std::string, double> constants{
    {"inf", infinity}, {"neg_inf", -infinity}, {"nan", not_a_number}};

const std::map<std::string, Expr (*)(const Real &)> predicates{
    {"is_nan", is_nan}, {"is_inf", is_inf}, {"is_finite", is_finite}};

const std::map<std::string, Real (*)(const Real &)> unary_functions{
    {"sqrt", square_root}, {"fast_inverse", fast_inverse}, {"exp", math::exp},
    {"log", math::log},    {"asin", math::asin},           {"acos", math::acos},
    {"atan", math::atan},  {"sinh", math::sinh},           {"asinh", math::asinh},
    {"cosh", math::cosh},  {"acosh", math::acosh},         {"tanh", math::tanh},
    {"atanh", math::atanh}};

// A second argument, if there is one, is a math::Angles.
const std::map<std::string, Real (*)(const Real &, math::Angles)> periodic_functions{
    {"sin", math::sin}, {"cos", math::cos}, {"tan", math::tan}};

const std::map<std::string, Real (*)(const Real &, const Real &)> binary_functions{
    {"pow", math::pow}, {"atan2", math::atan2}};

}  // namespace

Expr periodic_call(const std::string &function, math::Angles angles, const Expr &x) {
    return MathCall{function, x.type().bits()}.make(x.type(), {x, static_cast<int>(angles)});
}

Expr math_function(const Call *call, const std::vector<Expr> &args) {
    const Type type = call->type, real = args.empty() ? type : args[0].type();
    const std::optional<MathCall> math = MathCall::match(call);
    if (!math || !real.is_float() || real.bits() != math->bits) {
        return {};
    }
    const std::string &function = math->function;
    if (args.empty() && constants.count(function) != 0) {
        return make_const(type, constants.at(function));
    }
    if (args.size() == 1 && predicates.count(function) != 0) {
        return predicates.at(function)(Real(args[0]));
    }
    if (args.size() == 1 && unary_functions.count(function) != 0) {
        return unary_functions.at(function)(Real(args[0])).expr();
    }
    if (!args.empty() && periodic_functions.count(function) != 0) {
        const auto angles = static_cast<math::Angles>(as_const_int(args.back()).value_or(0));
        return periodic_functions.at(function)(Real(args[0]), angles).expr();
    }
    if (args.size() == 2 && binary_functions.count(function) != 0) {
        return binary_functions.at(function)(Real(args[0]), Real(args[1])).expr();
    }
    return {};
}

}  // namespace lanewise
