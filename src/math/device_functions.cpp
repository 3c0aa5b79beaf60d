#include "math/device_functions.h"

#include "ir/forms.h"
#include "math/exponential.h"

namespace lanewise {

bool is_device_function(const Call *call) {
    static const std::set<std::string> functions{"sqrt", "exp",  "log",   "pow",   "sin",   "cos",
                                                 "tan",  "asin", "acos",  "atan",  "atan2", "sinh",
                                                 "cosh", "tanh", "asinh", "acosh", "atanh"};
    const std::optional<MathCall> math = MathCall::match(call);
    return math && math->bits == 32 && functions.count(math->function) != 0;
}

Expr device_function(const Call *call, const std::vector<Expr> &args) {
    const MathCall function = MathCall::match(call).value();
    const auto apply = [&](const std::vector<Expr> &to) { return function.make(call->type, to); };
    const Real first(args.front()), last(args.back());
    if (function.function == "pow") {
        return math::pow_from_size(first, last, Real(apply({abs(first).expr(), args[1]}))).expr();
    }
    if (function.function == "tanh") {
        // A device may divide one exponential by another. From here on the result is one anyway.
        const Expr limit = make_const(call->type, 10);
        return apply({Max::make(Min::make(args[0], limit), make_const(call->type, -10))});
    }
    if (function.function == "atan2") {
        const Expr is_origin = first == 0.0 && last == 0.0;
        return apply({args[0], choose(is_origin, 1.0, last).expr()});
    }
    return apply(args);
}

}  // namespace lanewise
