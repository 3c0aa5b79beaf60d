#include "offload/truncate_indices.h"

#include "ir/dead_lets.h"
#include "ir/expressions.h"

namespace lanewise {
namespace {

class IndexTruncator : public IRMutator {
    using IRMutator::visit;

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
            return IRMutator::visit(op);
        }
        return Load::make(op->type, op->name, truncate(mutate(op->index)), op->image, op->param,
                          mutate(op->predicate), op->alignment);
    }

    Stmt visit(const Store *op) override {
        if (op->index.type().bits() == 32) {
            return IRMutator::visit(op);
        }
        return Store::make(op->name, mutate(op->value), truncate(mutate(op->index)), op->param,
                           mutate(op->predicate), op->alignment);
    }

    /// A wide let that an index uses gets a narrow twin, and is often dead afterwards.
    template <typename LetNode>
    auto visit_let(const LetNode *op) -> decltype(op->body) {
        if (op->value.type().bits() != 64 || has_side_effects(op->value)) {
            return IRMutator::visit(op);
        }
        const Expr value = mutate(op->value);
        low_halves_.push(op->name, "");
        const auto result = LetNode::make(op->name, value, mutate(op->body));
        const std::string low = low_halves_.get(op->name);
        low_halves_.pop(op->name);
        return low.empty() ? result : LetNode::make(low, truncate(value), result);
    }

    Expr visit(const Let *op) override { return visit_let(op); }
    Stmt visit(const LetStmt *op) override { return visit_let(op); }

    Scope<std::string> low_halves_;  // each twin's name, once an index has asked for it
};

}  // namespace

Stmt truncate_indices(const Stmt &kernel) {
    const Stmt result = IndexTruncator().mutate(kernel);
    return result.same_as(kernel) ? result : remove_dead_lets(result);
}

}  // namespace lanewise
