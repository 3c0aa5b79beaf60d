#include "ir/ranges.h"

#include "ir/expressions.h"
#include "ir/nodes.h"

#include <numeric>

namespace lanewise {
namespace {

constexpr int nodes_per_query = 64;

bool is_nonnegative(const ConstantInterval &range) {
    return range.is_bounded() && range.min >= 0;
}

ConstantInterval range_of_and(const ConstantInterval &a, const ConstantInterval &b) {
    if (is_nonnegative(a) && is_nonnegative(b)) {
        return {0, std::min(a.max, b.max)};
    }
    return is_nonnegative(a)   ? ConstantInterval(0, a.max)
           : is_nonnegative(b) ? ConstantInterval(0, b.max)
                               : ConstantInterval();
}

ConstantInterval range_of_or(const ConstantInterval &a, const ConstantInterval &b) {
    if (!is_nonnegative(a) || !is_nonnegative(b)) {
        return {};
    }
    return {0, next_power_of_two(std::max(a.max, b.max) + 1) - 1};
}

ConstantInterval range_of_call(const Call *call, const std::vector<ConstantInterval> &args) {
    if (call->is_intrinsic({Call::widening_add, Call::widen_right_add})) {
        return args[0] + args[1];
    }
    if (call->is_intrinsic({Call::widening_sub, Call::widen_right_sub})) {
        return args[0] - args[1];
    }
    if (call->is_intrinsic({Call::widening_mul, Call::widen_right_mul})) {
        return args[0] * args[1];
    }
    if (call->is_intrinsic(Call::bitwise_and)) {
        return range_of_and(args[0], args[1]);
    }
    if (call->is_intrinsic({Call::bitwise_or, Call::bitwise_xor})) {
        return range_of_or(args[0], args[1]);
    }
    const bool is_left = call->is_intrinsic({Call::shift_left, Call::widening_shift_left});
    if ((is_left || call->is_intrinsic({Call::shift_right, Call::widening_shift_right})) &&
        args[1] >= 0 && args[1] < std::min(std::max(call->type.bits(), 32), 63)) {
        return is_left ? args[0] << args[1] : args[0] >> args[1];
    }
    if (call->is_intrinsic({Call::div_round_to_zero, Call::mod_round_to_zero}) &&
        is_nonnegative(args[0]) && is_nonnegative(args[1])) {
        return call->is_intrinsic(Call::div_round_to_zero) ? args[0] / args[1] : args[0] % args[1];
    }
    if (call->is_intrinsic(Call::if_then_else)) {
        return ConstantInterval::make_union(args[1],
                                            args.size() == 3 ? args[2] : ConstantInterval(0, 0));
    }
    return {};
}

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
    if (e.as<IntImm>() || e.as<UIntImm>()) {
        return constant_integer_bounds(e);
    }
    if (const auto *variable = e.as<Variable>()) {
        const ConstantInterval *range = variables_.find(variable->name);
        return range ? *range : ConstantInterval::everything();
    }
    if (is_load(e) || e.as<Let>()) {
        return ConstantInterval::everything();
    }
    std::vector<ConstantInterval> operands;
    for (const Expr &operand : operands_of(e)) {
        operands.push_back(operand.type().is_bool() ? ConstantInterval(0, 1)
                                                    : typed(operand, budget));
    }
    return range_of_operation(e, operands);
}

ConstantInterval range_of_operation(const Expr &e, const std::vector<ConstantInterval> &operands) {
    switch (e.node_type()) {
    case IRNodeType::Add:
        return operands[0] + operands[1];
    case IRNodeType::Sub:
        return operands[0] - operands[1];
    case IRNodeType::Mul:
        return operands[0] * operands[1];
    case IRNodeType::Div:
        return operands[0] / operands[1];
    case IRNodeType::Mod:
        return operands[0] % operands[1];
    case IRNodeType::Min:
        return min(operands[0], operands[1]);
    case IRNodeType::Max:
        return max(operands[0], operands[1]);
    case IRNodeType::Ramp:
        return operands[0] + operands[1] * ConstantInterval(0, e.as<Ramp>()->lanes - 1);
    case IRNodeType::Cast:
    case IRNodeType::Broadcast:
    case IRNodeType::Shuffle:
        return std::accumulate(operands.begin(), operands.end(), operands[0],
                               ConstantInterval::make_union);
    case IRNodeType::Select:
        return ConstantInterval::make_union(operands[1], operands[2]);
    case IRNodeType::Call:
        return range_of_call(e.as<Call>(), operands);
    default:
        return {};
    }
}

}  // namespace lanewise
