#include "lower/ranges.h"

#include "ir/expressions.h"
#include "ir/nodes.h"

namespace lanewise {
namespace {

constexpr int nodes_per_query = 64;

}  // namespace

ConstantInterval Ranges::of(const Expr &e) const {
    int budget = nodes_per_query;
    return typed(e, budget);
}

ConstantInterval Ranges::of(const For *loop) const {
    const ConstantInterval first = of(loop->min);
    ConstantInterval range = first + max(of(extent_of(loop)) - 1, 0);
    range.include(first);
    return ConstantInterval::make_intersection(range, ConstantInterval::bounds_of_type(Int(32)));
}

ConstantInterval Ranges::typed(const Expr &e, int &budget) const {
    if (!e.type().is_int_or_uint()) {
        return ConstantInterval::everything();
    }
    const ConstantInterval range = --budget < 0 ? ConstantInterval::everything() : exact(e, budget);
    return range.is_bounded() && e.type().can_represent(range)
               ? range
               : ConstantInterval::bounds_of_type(e.type());
}

ConstantInterval Ranges::exact(const Expr &e, int &budget) const {
    const std::vector<Expr> operands = operands_of(e);
    const auto operand = [&](size_t i) { return typed(operands[i], budget); };
    const auto both = [&](auto combine) {
        const ConstantInterval first = operand(0);
        return combine(first, operand(1));
    };
    const auto any_from = [&](size_t first) {
        ConstantInterval range = operand(first);
        for (size_t i = first + 1; i < operands.size(); i++) {
            range.include(operand(i));
        }
        return range;
    };

    switch (e.node_type()) {
    case IRNodeType::IntImm:
    case IRNodeType::UIntImm:
        return constant_integer_bounds(e);
    case IRNodeType::Variable: {
        const ConstantInterval *range = variables_.find(e.as<Variable>()->name);
        return range ? *range : ConstantInterval::everything();
    }
    case IRNodeType::Add:
        return both(std::plus<>());
    case IRNodeType::Sub:
        return both(std::minus<>());
    case IRNodeType::Mul:
        return both(std::multiplies<>());
    case IRNodeType::Div:
        return both(std::divides<>());
    case IRNodeType::Mod:
        return both(std::modulus<>());
    case IRNodeType::Min:
        return both([](const auto &a, const auto &b) { return min(a, b); });
    case IRNodeType::Max:
        return both([](const auto &a, const auto &b) { return max(a, b); });
    case IRNodeType::Ramp:
        return both([&](const auto &base, const auto &stride) {
            return base + stride * ConstantInterval(0, e.as<Ramp>()->lanes - 1);
        });
    case IRNodeType::Cast:
    case IRNodeType::Broadcast:
    case IRNodeType::Shuffle:
        return any_from(0);
    case IRNodeType::Select:
        return any_from(1);
    case IRNodeType::Call:
        return exact(e.as<Call>(), budget);
    default:
        return ConstantInterval::everything();
    }
}

ConstantInterval Ranges::exact(const Call *op, int &budget) const {
    if (!op->is_intrinsic() || op->args.size() != 2) {
        return ConstantInterval::everything();
    }
    const ConstantInterval a = typed(op->args[0], budget);
    const ConstantInterval b = typed(op->args[1], budget);
    if (op->is_intrinsic({Call::widening_add, Call::widen_right_add})) {
        return a + b;
    }
    if (op->is_intrinsic({Call::widening_sub, Call::widen_right_sub})) {
        return a - b;
    }
    if (op->is_intrinsic({Call::widening_mul, Call::widen_right_mul})) {
        return a * b;
    }
    if (op->is_intrinsic(Call::bitwise_and) && b >= 0) {
        return ConstantInterval::make_union(ConstantInterval::single_point(0), b);
    }
    if (b.is_single_point() && b >= 0 && b < std::min(op->type.bits(), 63)) {
        if (op->is_intrinsic({Call::shift_left, Call::widening_shift_left})) {
            return a * (int64_t{1} << b.min);
        }
        if (op->is_intrinsic({Call::shift_right, Call::widening_shift_right})) {
            return a / (int64_t{1} << b.min);
        }
    }
    return ConstantInterval::everything();
}

}  // namespace lanewise
