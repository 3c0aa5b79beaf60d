#include "portable/spell_statements.h"

#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/kernel.h"

#include <cmath>

namespace lanewise {
namespace {

bool is_literal(const Expr &e) {
    return e.as<IntImm>() || e.as<UIntImm>() || e.as<FloatImm>();
}

class StatementSpeller : public DeviceCodeMutator {
    using DeviceCodeMutator::visit;

    Expr visit(const IntImm *op) override {
        if (is_printable_constant(op)) {
            return op;
        }
        const Type bits = op->type.with_code(Type::UInt);
        return Cast::make(op->type, make_const(bits, uint64_t{1} << (bits.bits() - 1)));
    }

    Expr visit(const FloatImm *op) override {
        if (is_printable_constant(op)) {
            return op;
        }
        if (op->type.bits() == 64) {
            return Reinterpret::make(op->type, Expr(reinterpret_bits<uint64_t>(op->value)));
        }
        // Every source starts with this function. A WGSL constant must be finite, but a call is
        // none.
        const Expr bits(reinterpret_bits<uint32_t>(static_cast<float>(op->value)));
        return Call::make(op->type, "float_from_bits", {bits}, Call::PureExtern);
    }

    Expr visit(const Variable *op) override {
        const Expr *constant = constants_.find(op->name);
        return constant && constant->defined() ? *constant : op;
    }

    template <typename LetNode>
    auto visit_chain(const LetNode *op) -> decltype(op->body) {
        Bindings lets;
        std::vector<ScopedBinding<Expr>> frames;
        decltype(op->body) body;
        for (; op; op = body.template as<LetNode>()) {
            const Expr value = mutate(op->value);
            frames.emplace_back(constants_, op->name, is_literal(value) ? value : Expr());
            if (!is_literal(value)) {
                lets.append({op->name, value});
            }
            body = op->body;
        }
        return lets.wrap(mutate(body));
    }

    Stmt visit(const LetStmt *op) override { return visit_chain(op); }

    Expr visit(const Let *op) override {
        Expr result = visit_chain(op);
        Expr body = result;
        while (const auto *let = body.as<Let>()) {
            body = Expr(let->body);
        }
        return is_literal(body) && !has_side_effects(result) ? body : result;
    }

    Stmt visit(const For *op) override {
        const ScopedBinding<Expr> shadow(constants_, op->name, Expr());
        return DeviceCodeMutator::visit(op);
    }

    Stmt visit(const Store *op) override {
        if (op->value.type().is_scalar()) {
            return DeviceCodeMutator::visit(op);
        }
        Bindings lets;
        const Expr value = lets.bind(mutate(op->value));
        Expr index = mutate(op->index);
        if (const auto *ramp = index.as<Ramp>(); ramp && is_const_one(ramp->stride)) {
            index = Ramp::make(lets.bind(ramp->base), ramp->stride, ramp->lanes);
        } else {
            index = lets.bind(index);
        }
        return lets.wrap(
            Store::make(op->name, value, index, op->param, op->predicate, op->alignment));
    }

    Stmt visit(const ProducerConsumer *op) override { return mutate(op->body); }

    Scope<Expr> constants_;  // undefined for any other variable
};

}  // namespace

bool is_printable_constant(const Expr &e) {
    if (const auto *integer = e.as<IntImm>()) {
        // The literal for the most negative value negates a number of a wider type.
        return e.type().bits() < 32 || !e.type().is_min(integer->value);
    }
    // A float64 would be rounded to float32.
    const auto *real = e.as<FloatImm>();
    return !real || (e.type().bits() == 32 && std::isfinite(real->value));
}

Stmt spell_statements(const Stmt &kernel) {
    return StatementSpeller().mutate(kernel);
}

}  // namespace lanewise
