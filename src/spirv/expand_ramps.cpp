#include "spirv/expand_ramps.h"

#include "ir/constant_lanes.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/nodes.h"

namespace lanewise {
namespace {

class RampExpander : public Mutator {
    using Mutator::visit;

    Expr visit(const Ramp *op) override {
        const Type type = op->type;
        const Expr base = Broadcast::make(mutate(op->base), op->lanes);
        std::vector<Expr> steps;
        steps.reserve(type.lanes());
        for (int lane = 0; lane < type.lanes(); lane++) {
            steps.push_back(make_const(type.element_of(), lane / op->base.type().lanes()));
        }
        const Expr offsets =
            Mul::make(concat(steps), Broadcast::make(mutate(op->stride), op->lanes));

        const ConstantScope no_lets;
        Expr sum = Add::make(base, offsets);
        if (const std::optional<ConstantLanes> lanes = constant_lanes(sum, no_lets)) {
            return make_constant(type, *lanes);
        }
        std::optional<ConstantLanes> lanes = constant_lanes(offsets, no_lets);
        if (!lanes) {
            return sum;
        }
        if (lanes->back() >= 0) {
            return Add::make(base, make_constant(type, *lanes));
        }
        return Sub::make(base, make_constant(type, negated(*lanes)));
    }

    Expr mutate_address(const Expr &index) {
        const auto *ramp = index.as<Ramp>();
        return ramp ? Ramp::make(mutate(ramp->base), ramp->stride, ramp->lanes) : mutate(index);
    }

    Expr visit(const Load *op) override {
        return make_load(op, op->type, mutate_address(op->index), mutate(op->predicate),
                         op->alignment);
    }

    Stmt visit(const Store *op) override {
        return make_store(op, mutate(op->value), mutate_address(op->index), mutate(op->predicate),
                          op->alignment);
    }
};

}  // namespace

Stmt expand_ramps(const Stmt &kernel) {
    return RampExpander().apply(kernel);
}

}  // namespace lanewise
