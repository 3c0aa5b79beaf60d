#include "memory/low_bits.h"

#include "ir/expressions.h"
#include "ir/intrinsics.h"
#include "ir/statements.h"

#include <algorithm>

namespace lanewise {
namespace {

int trailing_zeros(LowBits bits) {
    return ctz64(bits.value | (uint64_t{1} << bits.count));
}

bool is_wide_integer(Type type) {
    return type.is_scalar() && type.is_int_or_uint() && type.bits() >= 32;
}

}  // namespace

LowBits LowBits::of(int count, uint64_t value) {
    count = std::clamp(count, 0, most);
    return {count, static_cast<uint32_t>(value & ((uint64_t{1} << count) - 1))};
}

LowBits LowBits::of(const ModulusRemainder &congruence) {
    return of(congruence.modulus == 0 ? most : ctz64(congruence.modulus), congruence.remainder);
}

LowBitsGraph::Node LowBitsGraph::add(const Expr &e, Scope<Node> &variables) {
    if (!is_wide_integer(e.type())) {
        return known({});
    }
    const auto binary = [&](Op op, const Expr &a, const Expr &b) {
        const Node first = add(a, variables);
        return step(op, first, add(b, variables));
    };
    switch (e.node_type()) {
    case IRNodeType::IntImm:
        return known(LowBits::of(LowBits::most, e.as<IntImm>()->value));
    case IRNodeType::UIntImm:
        return known(LowBits::of(LowBits::most, e.as<UIntImm>()->value));
    case IRNodeType::Variable: {
        const Node *node = variables.find(e.as<Variable>()->name);
        return node ? *node : known({});
    }
    case IRNodeType::Let: {
        const auto *let = e.as<Let>();
        const ScopedBinding<Node> binding(variables, let->name, add(let->value, variables));
        return add(let->body, variables);
    }
    case IRNodeType::Cast:
    case IRNodeType::Reinterpret:
        return add(operands_of(e)[0], variables);
    case IRNodeType::Add:
        return binary(Op::Add, e.as<Add>()->a, e.as<Add>()->b);
    case IRNodeType::Sub:
        return binary(Op::Sub, e.as<Sub>()->a, e.as<Sub>()->b);
    case IRNodeType::Mul:
        return binary(Op::Mul, e.as<Mul>()->a, e.as<Mul>()->b);
    case IRNodeType::Min:
        return binary(Op::Either, e.as<Min>()->a, e.as<Min>()->b);
    case IRNodeType::Max:
        return binary(Op::Either, e.as<Max>()->a, e.as<Max>()->b);
    case IRNodeType::Select:
        return binary(Op::Either, e.as<Select>()->true_value, e.as<Select>()->false_value);
    case IRNodeType::Call:
        return add_call(e.as<Call>(), variables);
    default:
        return known({});
    }
}

LowBitsGraph::Node LowBitsGraph::add_call(const Call *call, Scope<Node> &variables) {
    if (intrinsic_of(call) == Intrinsic::Argument) {
        return step(Op::Word, static_cast<int>(as_const_int(call->args[0]).value_or(-1)), 0);
    }
    if (call->is_intrinsic(Call::bitwise_and)) {
        const Node first = add(call->args[0], variables);
        return step(Op::And, first, add(call->args[1], variables));
    }
    if (call->is_intrinsic({Call::shift_left, Call::shift_right})) {
        const std::optional<uint64_t> distance = as_const_uint(call->args[1]);
        if (distance && *distance < LowBits::most) {
            const Node shifted = add(call->args[0], variables);
            return call->is_intrinsic(Call::shift_right)
                       ? step(Op::ShiftRight, shifted, static_cast<int>(*distance))
                       : step(Op::Mul, shifted, known(LowBits::of(LowBits::most, 1U << *distance)));
        }
    }
    return known({});
}

LowBitsGraph::Node LowBitsGraph::known(LowBits bits) {
    steps_.push_back({Op::Known, 0, 0, bits});
    return static_cast<Node>(steps_.size()) - 1;
}

LowBitsGraph::Node LowBitsGraph::loop_variable(const std::string &name) {
    const Node node = known({});
    // Halide fuses the thread loops of all stages into ones that have no Func's name.
    loop_names_[node] = starts_with(name, ".") ? name.substr(1) : name;
    return node;
}

LowBitsGraph::Node LowBitsGraph::step(Op op, int a, int b) {
    Step next{op, a, b, {}};
    next.result = evaluate(next);
    steps_.push_back(next);
    return static_cast<Node>(steps_.size()) - 1;
}

void LowBitsGraph::reevaluate(std::vector<LowBits> argument_words) {
    words_ = std::move(argument_words);
    for (Step &step : steps_) {
        step.result = evaluate(step);
    }
}

LowBits LowBitsGraph::evaluate(const Step &step) const {
    if (step.op == Op::Known) {
        return step.result;
    }
    if (step.op == Op::Word) {
        return static_cast<size_t>(step.a) < words_.size() ? words_[step.a] : LowBits{};
    }
    const LowBits a = (*this)[step.a];
    if (step.op == Op::ShiftRight) {
        return LowBits::of(a.count - step.b, a.value >> step.b);
    }
    const LowBits b = (*this)[step.b];
    const int both = std::min(a.count, b.count);
    switch (step.op) {
    case Op::Add:
        return LowBits::of(both, a.value + b.value);
    case Op::Sub:
        return LowBits::of(both, a.value - b.value);
    case Op::Mul:
        return LowBits::of(std::min(a.count + trailing_zeros(b), b.count + trailing_zeros(a)),
                           uint64_t{a.value} * b.value);
    case Op::And:
        return LowBits::of(std::max({both, trailing_zeros(a), trailing_zeros(b)}),
                           a.value & b.value);
    default:
        return LowBits::of(trailing_zeros(LowBits::of(both, a.value ^ b.value)), a.value);
    }
}

LowBitsGraph::Culprits LowBitsGraph::blame(Node node, int count) const {
    Blame found;
    return blame(node, count, found);
}

const LowBitsGraph::Culprits &LowBitsGraph::blame(Node node, int count, Blame &found) const {
    const auto [entry, is_new] = found.try_emplace({node, count});
    Culprits &culprits = entry->second;
    const Step &step = steps_[node];
    if (!is_new || step.result.count >= count) {
        return culprits;
    }
    if (step.op == Op::Word) {
        return culprits = {{step.a}, {}};
    }
    if (step.op == Op::Known) {
        const auto loop = loop_names_.find(node);
        return culprits = {{},
                           {loop == loop_names_.end() ? "a value that the kernel computes"
                                                      : "the loop " + loop->second}};
    }
    if (step.op == Op::ShiftRight) {
        return culprits = blame(step.a, count + step.b, found);
    }

    const bool is_product = step.op == Op::Mul;
    const Culprits &a = blame(step.a, count - is_product * trailing_zeros((*this)[step.b]), found);
    const Culprits &b = blame(step.b, count - is_product * trailing_zeros((*this)[step.a]), found);
    // One aligned factor is enough. Of a row times a stride, the caller can align only the stride.
    const auto is_arguments = [](const Culprits &c) {
        return !c.words.empty() && c.others.empty();
    };
    if (is_product && is_arguments(a) != is_arguments(b)) {
        return culprits = is_arguments(a) ? a : b;
    }
    culprits = a;
    culprits.words.insert(b.words.begin(), b.words.end());
    culprits.others.insert(b.others.begin(), b.others.end());
    if (culprits.words.empty() && culprits.others.empty()) {
        culprits.others.insert("a min, max or select of values that are aligned differently");
    }
    return culprits;
}

}  // namespace lanewise
