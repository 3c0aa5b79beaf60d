#include "fixup/use_integer_abs.h"

#include "ir/expressions.h"
#include "ir/kernel.h"

namespace lanewise {
namespace {

/// `e` without the casts that change only the sign, which print as nothing.
Expr same_bits(Expr e) {
    while (const auto *cast = e.as<Cast>()) {
        const Type from = cast->value.type();
        if (!from.is_int_or_uint() || !e.type().is_int_or_uint() ||
            from.bits() != e.type().bits()) {
            break;
        }
        e = cast->value;
    }
    return e;
}

class UseIntegerAbs : public DeviceCodeMutator {
    using DeviceCodeMutator::visit;

    /// The integer that `e` negates, if any.
    Expr negated_by(const Expr &e) const {
        const Expr bits = same_bits(e);
        if (const auto *variable = bits.as<Variable>()) {
            const Expr *operand = negations_.find(variable->name);
            return operand ? *operand : Expr();
        }
        const auto *difference = bits.as<Sub>();
        return difference && is_const_zero(difference->a) ? same_bits(difference->b) : Expr();
    }

    bool negates(const Expr &negation, const Expr &value) const {
        const Expr operand = negated_by(negation);
        return operand.defined() && graph_equal(operand, same_bits(value)) &&
               !has_side_effects(value);
    }

    /// Undefined unless `a` and `b` are signed, and one negates the other.
    Expr magnitude_of_pair(const Expr &a, const Expr &b) {
        if (!a.type().is_int() || !(negates(a, b) || negates(b, a))) {
            return {};
        }
        return abs(mutate(negates(a, b) ? b : a));
    }

    Expr visit(const Max *op) override {
        const Expr magnitude = magnitude_of_pair(op->a, op->b);
        return magnitude.defined() ? cast(op->type, magnitude) : DeviceCodeMutator::visit(op);
    }

    Expr visit(const Min *op) override {
        const Expr magnitude = magnitude_of_pair(op->a, op->b);
        return magnitude.defined() ? cast(op->type, make_zero(magnitude.type()) - magnitude)
                                   : DeviceCodeMutator::visit(op);
    }

    template <typename LetOrLetStmt>
    auto visit_let(const LetOrLetStmt *op) -> decltype(op->body) {
        // Anything but a variable may have another value by the time that the pair is computed.
        const Expr operand = negated_by(op->value);
        const Expr value = mutate(op->value);
        const ScopedBinding negation(negations_, op->name,
                                     operand.as<Variable>() ? operand : Expr());
        return LetOrLetStmt::make(op->name, value, mutate(op->body));
    }

    Expr visit(const Let *op) override { return visit_let(op); }
    Stmt visit(const LetStmt *op) override { return visit_let(op); }

    Scope<Expr> negations_;
};

}  // namespace

Stmt use_integer_abs(const Stmt &kernel) {
    return UseIntegerAbs().mutate(kernel);
}

}  // namespace lanewise
