#include "interpreter/arithmetic.h"
#include "interpreter/evaluator.h"
#include "ir/errors.h"
#include "ir/intrinsics.h"

namespace lanewise::test {
namespace {

uint64_t atomic_result(Intrinsic op, Type type, uint64_t old, uint64_t a, uint64_t b) {
    switch (op) {
    case Intrinsic::AtomicAdd:
        return apply_binary(IRNodeType::Add, type, old, a);
    case Intrinsic::AtomicMin:
        return apply_binary(IRNodeType::Min, type, old, a);
    case Intrinsic::AtomicMax:
        return apply_binary(IRNodeType::Max, type, old, a);
    case Intrinsic::AtomicAnd:
        return old & a;
    case Intrinsic::AtomicOr:
        return old | a;
    case Intrinsic::AtomicXor:
        return old ^ a;
    case Intrinsic::CompareAndSwap:
        return old == a ? b : old;
    default:
        throw Fault(Fault::Invalid, "an unknown atomic operation");
    }
}

Value one_lane(const Value &value, int lane) {
    Value result(value.type.element_of());
    result.bits[0] = value[lane];
    return result;
}

}  // namespace

Value Evaluator::call(const Call *op, Demand demand) {
    if (op->is_intrinsic(Call::if_then_else)) {
        return if_then_else(op, demand);
    }
    if (op->is_intrinsic(Call::require)) {
        return require(op, demand);
    }
    if (op->is_intrinsic(Call::unreachable)) {
        throw CheckFailure{"unreachable"};
    }
    if (op->is_intrinsic({Call::likely, Call::likely_if_innermost, Call::promise_clamped,
                          Call::unsafe_promise_clamped})) {
        return evaluate(op->args[0], demand);
    }
    if (atomic_buffer(op)) {
        return atomic(op, demand);
    }

    std::vector<Value> args;
    args.reserve(op->args.size());
    for (const Expr &arg : op->args) {
        args.push_back(operand(arg, demand));
    }
    if (op->is_intrinsic(Call::return_second)) {
        return args[1];
    }
    Value result(op->type);
    if (intrinsic_of(op) == Intrinsic::Argument) {
        if (args[0][0] >= machine_.arguments.size()) {
            throw Fault(Fault::OutOfBounds, fmt::format("there is no argument {}", args[0][0]));
        }
        result.bits[0] = machine_.arguments[args[0][0]];
        return result;
    }
    if (intrinsic_of(op) == Intrinsic::SubgroupShuffle ||
        intrinsic_of(op) == Intrinsic::HoldsInThread) {
        if (machine_.options.subgroup_size > 1) {
            throw Fault(Fault::Invalid, "a shuffle inside an expression needs subgroups of one");
        }
        return args[0];
    }
    if (const std::optional<uint64_t> value = built_in(op)) {
        result.bits[0] = *value;
        return result;
    }
    const LaneFunction function = lane_function(op);
    if (!function) {
        return call_extern(op, args, demand);
    }
    for (int i = 0; i < result.lanes(); i++) {
        LaneOperands operands{};
        for (size_t j = 0; j < args.size(); j++) {
            operands[j] = args[j][i];
        }
        result.bits[i] = needs(demand, i) ? function(operands) : 0;
    }
    return result;
}

std::optional<uint64_t> Evaluator::built_in(const Call *op) const {
    switch (intrinsic_of(op).value_or(Intrinsic::Return)) {
    case Intrinsic::FusesMultiplyAdd:
        return 1;
    case Intrinsic::SubgroupSize:
        return machine_.options.subgroup_size;
    case Intrinsic::SubgroupInBlock:
        return thread_.subgroup;
    case Intrinsic::ThreadInSubgroup:
        return thread_.place_in_subgroup;
    case Intrinsic::DeviceConstant:
        return machine_.options.device_constants.at(
            static_cast<table::DeviceConstant>(as_const_int(op->args[0]).value_or(0)));
    default:
        return std::nullopt;
    }
}

Value Evaluator::call_extern(const Call *op, const std::vector<Value> &args, Demand demand) const {
    if (!machine_.on_extern) {
        throw Fault(Fault::Invalid, fmt::format("can't evaluate {}", Expr(op)));
    }
    Value result(op->type);
    for (int i = 0; i < result.lanes(); i++) {
        if (!needs(demand, i)) {
            continue;
        }
        std::vector<Value> scalars;
        scalars.reserve(args.size());
        for (const Value &arg : args) {
            scalars.push_back(one_lane(arg, i));
        }
        const Value lane = machine_.on_extern(op, scalars);
        result.bits[i] = apply_cast(op->type, lane.type, lane[0]);
    }
    return result;
}

Value Evaluator::if_then_else(const Call *op, Demand demand) {
    const auto arm = [&](size_t index, Demand lanes) {
        return index < op->args.size() ? evaluate(op->args[index], lanes) : Value(op->type);
    };
    const auto *broadcast = op->args[0].as<Broadcast>();
    const Value condition = operand(op->args[0], demand);
    if (condition.type.is_scalar() || (broadcast && broadcast->value.type().is_scalar())) {
        return arm(condition[0] ? 1 : 2, demand);
    }
    std::vector<bool> taken(condition.lanes());
    std::vector<bool> not_taken(condition.lanes());
    for (int i = 0; i < condition.lanes(); i++) {
        (condition[i] ? taken : not_taken)[i] = needs(demand, i);
    }
    Value result = arm(1, &taken);
    const Value other = arm(2, &not_taken);
    for (int i = 0; i < result.lanes(); i++) {
        result.bits[i] = condition[i] ? result[i] : other[i];
    }
    return result;
}

Value Evaluator::require(const Call *op, Demand demand) {
    const Value condition = operand(op->args[0], demand);
    for (int i = 0; i < op->type.lanes(); i++) {
        if (needs(demand, i) && !condition[i]) {
            throw CheckFailure{describe(op->args[2], i)};
        }
    }
    return evaluate(op->args[1], demand);
}

std::string Evaluator::describe(const Expr &message, int lane) {
    if (const auto *text = message.as<StringImm>()) {
        return text->value;
    }
    if (const auto *broadcast = message.as<Broadcast>()) {
        return describe(broadcast->value, lane % broadcast->value.type().lanes());
    }
    const auto *op = message.as<Call>();
    if (op && (op->type.is_handle() || starts_with(op->name, "halide_error"))) {
        std::vector<std::string> args;
        args.reserve(op->args.size());
        for (const Expr &arg : op->args) {
            args.push_back(describe(arg, lane));
        }
        return fmt::format("{}({})", op->name, fmt::join(args, ", "));
    }
    std::vector<bool> demand(message.type().lanes());
    demand[lane % demand.size()] = true;
    return fmt::to_string(fmt::streamed(one_lane(evaluate(message, &demand), lane)));
}

Value Evaluator::atomic(const Call *op, Demand demand) {
    const Value index = operand(op->args[1], demand);
    const Value a = operand(op->args[2], demand);
    const Value b = op->args.size() > 3 ? operand(op->args[3], demand) : a;
    Memory &target = memory(*atomic_buffer(op));
    Value old(op->type);
    for (int i = 0; i < old.lanes(); i++) {
        if (needs(demand, i)) {
            old.bits[i] = target.load(op->type, index.as_int(i), who_, true);
            const uint64_t bits = atomic_result(*intrinsic_of(op), op->type, old[i], a[i], b[i]);
            target.store(op->type, index.as_int(i), bits, who_, true);
        }
    }
    return old;
}

}  // namespace lanewise::test
