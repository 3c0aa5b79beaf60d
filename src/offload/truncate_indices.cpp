#include "offload/truncate_indices.h"

#include "ir/bindings.h"
#include "ir/dead_lets.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/nodes.h"

namespace lanewise {
namespace {

class IndexTruncator : public Mutator {
    using Mutator::visit;

    /// The low 32 bits of `e`. Sums and products give the same ones at any width.
    Expr truncate(const Expr &e) {
        const Type type = Int(32, e.type().lanes());
        if (e.type() == type) {
            return e;
        }
        if (const auto *variable = e.as<Variable>()) {
            if (std::string *low = low_halves_.shallow_find(variable->name)) {
                if (low->empty()) {
                    *low = variable->name + "." + unique_name('l');
                }
                return Variable::make(type, *low);
            }
        } else if (const auto *widening = e.as<Cast>()) {
            if (widening->value.type().is_int_or_uint()) {
                return cast(type, widening->value);
            }
        } else if (e.as<Add>() || e.as<Sub>() || e.as<Mul>() || e.as<Ramp>() || e.as<Broadcast>()) {
            std::vector<Expr> operands = operands_of(e);
            for (Expr &operand : operands) {
                operand = truncate(operand);
            }
            return with_operands(e, operands, type.lanes());
        }
        return cast(type, e);
    }

    Expr visit(const Load *op) override {
        if (op->index.type().bits() == 32) {
            return Mutator::visit(op);
        }
        return make_load(op, op->type, truncate(mutate(op->index)), mutate(op->predicate),
                         op->alignment);
    }

    Stmt visit(const Store *op) override {
        if (op->index.type().bits() == 32) {
            return Mutator::visit(op);
        }
        return make_store(op, mutate(op->value), truncate(mutate(op->index)), mutate(op->predicate),
                          op->alignment);
    }

    static bool may_have_twin(const Expr &value) {
        return value.type().bits() == 64 && !has_side_effects(value);
    }

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, mutate(value)});
        if (may_have_twin(value)) {
            low_halves_.push(name, "");
        }
    }

    /// A wide let that an index uses gets a narrow twin, and is often dead afterwards.
    void leave_let(const std::string &name, Bindings &lets) override {
        const Expr value = lets.list().front().value;
        if (!may_have_twin(value)) {
            return;
        }
        const std::string low = low_halves_.get(name);
        low_halves_.pop(name);
        if (!low.empty()) {
            lets = {};
            lets.append({low, truncate(value)});
            lets.append({name, value});
        }
    }

    Scope<std::string> low_halves_;  // each twin's name, once an index has asked for it
};

}  // namespace

Stmt truncate_indices(const Stmt &kernel) {
    const Stmt result = IndexTruncator().apply(kernel);
    return result.same_as(kernel) ? result : remove_dead_lets(result);
}

}  // namespace lanewise
