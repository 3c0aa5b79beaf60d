#include "printers/remove_predicates.h"

#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/nodes.h"

namespace lanewise {
namespace {

class PredicateRemover : public DeviceCodeMutator {
    using DeviceCodeMutator::visit;

    Expr visit(const Load *op) override {
        if (is_const_one(op->predicate)) {
            return DeviceCodeMutator::visit(op);
        }
        Bindings lets;
        const Expr predicate = lets.bind(mutate(op->predicate));
        const Expr index = lets.bind(mutate(op->index));
        const Type element = op->type.element_of();
        std::vector<Expr> lanes;
        for (int lane = 0; lane < op->type.lanes(); lane++) {
            const Expr load = make_load(op, element, lane_of(index, lane));
            lanes.push_back(if_then_else(lane_of(predicate, lane), load, make_zero(element)));
        }
        return lets.wrap(concat(lanes));
    }

    Stmt visit(const Store *op) override {
        if (is_const_one(op->predicate)) {
            return DeviceCodeMutator::visit(op);
        }
        Bindings lets;
        const Expr predicate = lets.bind(mutate(op->predicate));
        const Expr value = lets.bind(mutate(op->value));
        const Expr index = lets.bind(mutate(op->index));
        std::vector<Stmt> lanes;
        for (int lane = 0; lane < value.type().lanes(); lane++) {
            const Stmt store = make_store(op, lane_of(value, lane), lane_of(index, lane));
            lanes.push_back(IfThenElse::make(lane_of(predicate, lane), store));
        }
        return lets.wrap(Block::make(lanes));
    }
};

}  // namespace

Stmt remove_predicates(const Stmt &kernel) {
    return PredicateRemover().apply(kernel);
}

}  // namespace lanewise
