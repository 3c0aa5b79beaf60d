#include "widen/typical_values.h"

#include "ir/mutator.h"

namespace lanewise {

std::optional<int64_t> TypicalValues::of(const Expr &e) {
    const Expr value = simplify(with_guesses(e));
    return value.type().is_bool() ? std::optional<int64_t>(as_const_uint(value))
                                  : as_const_int(value);
}

Expr TypicalValues::with_guesses(const Expr &e) {
    constexpr int extent = 1024;
    if (const auto *variable = e.as<Variable>()) {
        return guess_for(variable);
    }
    if (const auto *call = e.as<Call>()) {
        if (call->name == Call::buffer_get_min) {
            return 0;
        }
        if (call->name == Call::buffer_get_extent || call->name == Call::buffer_get_stride) {
            return extent;
        }
        if (call->name == Call::buffer_get_max) {
            return extent - 1;
        }
    }
    return map_operands(e, [&](const Expr &operand) { return with_guesses(operand); });
}

Expr TypicalValues::guess_for(const Variable *variable) {
    const Expr *value = host_lets_.find(variable->name);
    if (!value || !value->defined() || !variable->type.is_int_or_uint()) {
        return variable;
    }
    // It stands for itself meanwhile, since a let may mention an outer one of the same name.
    const auto [guess, is_new] = guesses_.emplace(variable->name, variable);
    if (is_new) {
        const Expr guessed = simplify(with_guesses(*value));
        guess->second = is_const(guessed) ? guessed : Expr(variable);
    }
    return guess->second;
}

}  // namespace lanewise
