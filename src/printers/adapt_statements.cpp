#include "printers/adapt_statements.h"

#include "ir/bindings.h"
#include "ir/effects.h"
#include "ir/mutator.h"
#include "ir/nodes.h"

#include <cmath>

namespace lanewise {
namespace {

bool is_literal(const Expr &e) {
    return e.as<IntImm>() || e.as<UIntImm>() || e.as<FloatImm>();
}

/// Its scope has the value of each variable that is a literal, and nothing for the others.
class StatementAdapter : public ScopedMutator<Expr> {
public:
    using ScopedMutator::mutate;

    Expr mutate(const Expr &e) override {
        Expr result = mutate_operands(e);
        Expr body = result;
        while (const auto *let = body.as<Let>()) {
            body = Expr(let->body);
        }
        return is_literal(body) && !has_side_effects(result) ? body : result;
    }

private:
    using ScopedMutator::visit;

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
        const Expr *constant = scope().find(op->name);
        return constant && constant->defined() ? *constant : op;
    }

    Expr bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        Expr adapted = mutate(value);
        if (is_literal(adapted)) {
            return adapted;
        }
        lets.append({name, adapted});
        return {};
    }

    Stmt visit(const Store *op) override {
        if (op->value.type().is_scalar()) {
            return ScopedMutator::visit(op);
        }
        Bindings lets;
        const Expr value = lets.bind(mutate(op->value));
        Expr index = mutate(op->index);
        if (const auto *ramp = index.as<Ramp>(); ramp && is_const_one(ramp->stride)) {
            index = Ramp::make(lets.bind(ramp->base), ramp->stride, ramp->lanes);
        } else {
            index = lets.bind(index);
        }
        return lets.wrap(make_store(op, value, index, op->predicate, op->alignment));
    }

    Stmt visit(const ProducerConsumer *op) override { return mutate(op->body); }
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

Stmt adapt_statements(const Stmt &kernel) {
    return StatementAdapter().apply(kernel);
}

}  // namespace lanewise
