#include "ir/constant_lanes.h"

#include "ir/effects.h"
#include "ir/expressions.h"

#include <algorithm>

namespace lanewise {
namespace {

using Bits = std::vector<uint64_t>;

uint64_t zero_extend(uint64_t bits, Type type) {
    return bits & (~uint64_t{0} >> (64 - type.bits()));
}

int64_t sign_extend(uint64_t bits, Type type) {
    const uint64_t sign = uint64_t{1} << (type.bits() - 1);
    return static_cast<int64_t>((zero_extend(bits, type) ^ sign) - sign);
}

/// One lane of `e`. `operands` has the lanes of all its operands, one operand after another.
uint64_t evaluate_lane(const Expr &e, const Bits &operands, size_t lane) {
    const size_t lanes = e.type().lanes();
    switch (e.node_type()) {
    case IRNodeType::IntImm:
        return static_cast<uint64_t>(e.as<IntImm>()->value);
    case IRNodeType::UIntImm:
        return e.as<UIntImm>()->value;
    case IRNodeType::Add:
        return operands[lane] + operands[lanes + lane];
    case IRNodeType::Sub:
        return operands[lane] - operands[lanes + lane];
    case IRNodeType::Mul:
        return operands[lane] * operands[lanes + lane];
    case IRNodeType::Shuffle:
        return operands[e.as<Shuffle>()->indices[lane]];
    case IRNodeType::Cast: {
        const Type from = e.as<Cast>()->value.type();
        return from.is_int() ? operands[lane] : zero_extend(operands[lane], from);
    }
    default:
        return operands[lane % operands.size()];
    }
}

bool can_evaluate(const Expr &e) {
    return e.as<IntImm>() || e.as<UIntImm>() || e.as<Add>() || e.as<Sub>() || e.as<Mul>() ||
           e.as<Shuffle>() || e.as<Cast>() || e.as<Broadcast>() ||
           (e.as<Reinterpret>() && is_elementwise(e));
}

/// Whether `e` is a product or a mask with zero, such as `x % 1` turns into.
bool is_annihilated(const Expr &e) {
    if (!e.as<Mul>() && !Call::as_intrinsic(e, {Call::bitwise_and})) {
        return false;
    }
    const std::vector<Expr> operands = operands_of(e);
    return std::any_of(operands.begin(), operands.end(), is_const_zero) && !has_side_effects(e);
}

}  // namespace

std::optional<ConstantLanes> constant_lanes(const Expr &e, const ConstantScope &lets) {
    const Type type = e.type();
    if (!type.is_int_or_uint() || type.is_bool()) {
        return std::nullopt;
    }
    if (const auto *variable = e.as<Variable>()) {
        const std::optional<ConstantLanes> *value = lets.find(variable->name);
        return value ? *value : std::nullopt;
    }
    if (is_annihilated(e)) {
        return ConstantLanes(type.lanes(), 0);
    }
    if (!can_evaluate(e)) {
        return std::nullopt;
    }
    Bits operands;
    for (const Expr &operand : operands_of(e)) {
        const std::optional<ConstantLanes> lanes = constant_lanes(operand, lets);
        if (!lanes) {
            return std::nullopt;
        }
        operands.insert(operands.end(), lanes->begin(), lanes->end());
    }
    ConstantLanes result(type.lanes());
    for (size_t lane = 0; lane < result.size(); lane++) {
        result[lane] = sign_extend(evaluate_lane(e, operands, lane), type);
    }
    return result;
}

Expr make_constant(Type type, const ConstantLanes &lanes) {
    const Type element = type.element_of();
    std::vector<Expr> scalars;
    for (const int64_t lane : lanes) {
        const auto bits = static_cast<uint64_t>(lane);
        scalars.push_back(type.is_int() ? make_const(element, sign_extend(bits, type))
                                        : make_const(element, zero_extend(bits, type)));
    }
    const bool all_equal = std::equal(lanes.begin() + 1, lanes.end(), lanes.begin());
    return all_equal ? broadcast_to(scalars[0], type.lanes()) : concat(scalars);
}

ConstantLanes negated(ConstantLanes lanes) {
    for (int64_t &lane : lanes) {
        lane = static_cast<int64_t>(0 - static_cast<uint64_t>(lane));
    }
    return lanes;
}

bool has_negative_lane(const std::optional<ConstantLanes> &lanes) {
    return lanes && *std::min_element(lanes->begin(), lanes->end()) < 0;
}

}  // namespace lanewise
