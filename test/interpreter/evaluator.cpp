#include "interpreter/evaluator.h"

#include "interpreter/arithmetic.h"
#include "ir/errors.h"

#include <algorithm>

namespace lanewise::test {
namespace {

template <typename F>
Value generate(Type type, F &&lane) {
    Value result(type);
    for (int i = 0; i < type.lanes(); i++) {
        result.bits[i] = lane(i);
    }
    return result;
}

uint64_t reduce_pair(VectorReduce::Operator op, Type type, uint64_t a, uint64_t b) {
    switch (op) {
    case VectorReduce::Add:
        return apply_binary(IRNodeType::Add, type, a, b);
    case VectorReduce::Mul:
        return apply_binary(IRNodeType::Mul, type, a, b);
    case VectorReduce::Min:
        return apply_binary(IRNodeType::Min, type, a, b);
    case VectorReduce::Max:
        return apply_binary(IRNodeType::Max, type, a, b);
    case VectorReduce::And:
        return a & b;
    case VectorReduce::Or:
        return a | b;
    case VectorReduce::SaturatingAdd:
        break;
    }
    if (type.is_float()) {
        return apply_binary(IRNodeType::Add, type, a, b);
    }
    const Expr zero = make_zero(type.element_of());
    const Expr sum =
        Call::make(zero.type(), Call::saturating_add, {zero, zero}, Call::PureIntrinsic);
    return lane_function(sum.as<Call>())({a, b, 0});
}

}  // namespace

Value Evaluator::evaluate(const Expr &e, Demand demand) {
    const Type type = e.type();
    if (demand && std::find(demand->begin(), demand->end(), true) == demand->end()) {
        return Value(type);
    }
    switch (e.node_type()) {
    case IRNodeType::IntImm:
        return generate(type, [&](int) { return wrap(type, e.as<IntImm>()->value); });
    case IRNodeType::UIntImm:
        return generate(type, [&](int) { return e.as<UIntImm>()->value; });
    case IRNodeType::FloatImm:
        return generate(type, [&](int) { return from_float(type, e.as<FloatImm>()->value); });
    case IRNodeType::StringImm:
        return Value(type);
    case IRNodeType::Variable:
        return variable(e.as<Variable>(), demand);
    case IRNodeType::Cast: {
        const Value from = evaluate(e.as<Cast>()->value, demand);
        return generate(type, [&](int i) { return apply_cast(type, from.type, from[i]); });
    }
    case IRNodeType::Reinterpret:
        return reinterpret(e.as<Reinterpret>(), demand);
    case IRNodeType::Add:
        return binary<Add>(e, demand);
    case IRNodeType::Sub:
        return binary<Sub>(e, demand);
    case IRNodeType::Mul:
        return binary<Mul>(e, demand);
    case IRNodeType::Div:
        return binary<Div>(e, demand);
    case IRNodeType::Mod:
        return binary<Mod>(e, demand);
    case IRNodeType::Min:
        return binary<Min>(e, demand);
    case IRNodeType::Max:
        return binary<Max>(e, demand);
    case IRNodeType::EQ:
        return binary<EQ>(e, demand);
    case IRNodeType::NE:
        return binary<NE>(e, demand);
    case IRNodeType::LT:
        return binary<LT>(e, demand);
    case IRNodeType::LE:
        return binary<LE>(e, demand);
    case IRNodeType::GT:
        return binary<GT>(e, demand);
    case IRNodeType::GE:
        return binary<GE>(e, demand);
    case IRNodeType::And:
        return binary<And>(e, demand);
    case IRNodeType::Or:
        return binary<Or>(e, demand);
    case IRNodeType::Not: {
        const Value a = evaluate(e.as<Not>()->a, demand);
        return generate(type, [&](int i) { return a[i] ^ 1; });
    }
    case IRNodeType::Select:
        return select(e.as<Select>(), demand);
    case IRNodeType::Load:
        return load(e.as<Load>(), demand);
    case IRNodeType::Ramp:
        return ramp(e.as<Ramp>(), demand);
    case IRNodeType::Broadcast: {
        const Value part = operand(e.as<Broadcast>()->value, demand);
        return generate(type, [&](int i) { return part[i % part.lanes()]; });
    }
    case IRNodeType::Call:
        return call(e.as<Call>(), demand);
    case IRNodeType::Let:
        return let(e.as<Let>(), demand);
    case IRNodeType::Shuffle:
        return shuffle(e.as<Shuffle>(), demand);
    case IRNodeType::VectorReduce:
        return reduce(e.as<VectorReduce>(), demand);
    default:
        throw Fault(Fault::Invalid, fmt::format("can't evaluate {}", e));
    }
}

Value Evaluator::operand(const Expr &e, Demand demand) {
    const size_t lanes = e.type().lanes();
    if (!demand || demand->size() == lanes) {
        return evaluate(e, demand);
    }
    std::vector<bool> needed(lanes);
    for (size_t i = 0; i < demand->size(); i++) {
        needed[i % lanes] = needed[i % lanes] || (*demand)[i];
    }
    return evaluate(e, &needed);
}

template <typename Op>
Value Evaluator::binary(const Expr &e, Demand demand) {
    const Value a = evaluate(e.as<Op>()->a, demand);
    const Value b = evaluate(e.as<Op>()->b, demand);
    return generate(e.type(),
                    [&](int i) { return apply_binary(Op::_node_type, a.type, a[i], b[i]); });
}

void Evaluator::force(LazyLet &let, Demand demand) {
    std::vector<bool> missing(let.known.size());
    for (int i = 0; i < let.value.lanes(); i++) {
        missing[i] = needs(demand, i) && !let.known[i];
    }
    const ScopedValue<LazyLet *> at_definition(thread_.lazy_lets, let.outer);
    const Value found = evaluate(let.expr, &missing);
    for (int i = 0; i < let.value.lanes(); i++) {
        if (missing[i]) {
            let.value.bits[i] = found[i];
            let.known[i] = true;
        }
    }
}

Value Evaluator::variable(const Variable *op, Demand demand) {
    LazyLet *lazy = thread_.lazy_lets;
    while (lazy && lazy->name != op->name) {
        lazy = lazy->outer;
    }
    const Value *value = lazy ? &lazy->value : thread_.variables.find(op->name);
    if (!value) {
        throw Fault(Fault::Invalid, fmt::format("{} is not defined", op->name));
    }
    if (value->type != op->type) {
        throw Fault(Fault::Invalid,
                    fmt::format("{} is a {}, used as a {}", op->name, value->type, op->type));
    }
    if (lazy) {
        force(*lazy, demand);
    }
    return *value;
}

Value Evaluator::let(const Let *op, Demand demand) {
    if (!demand && !thread_.lazy_lets) {
        const ScopedBinding<Value> binding(thread_.variables, op->name, evaluate(op->value));
        return evaluate(op->body);
    }
    LazyLet lazy{op->name, op->value, thread_.lazy_lets};
    const ScopedValue<LazyLet *> binding(thread_.lazy_lets, &lazy);
    return evaluate(op->body, demand);
}

Value Evaluator::select(const Select *op, Demand demand) {
    const Value condition = operand(op->condition, demand);
    const Value a = evaluate(op->true_value, demand);
    const Value b = evaluate(op->false_value, demand);
    return generate(op->type, [&](int i) { return condition[i] ? a[i] : b[i]; });
}

Memory &Evaluator::memory(const std::string &name) const {
    const std::shared_ptr<Memory> *found = thread_.memories.find(name);
    if (!found) {
        throw Fault(Fault::Invalid, fmt::format("there is no buffer {}", name));
    }
    return **found;
}

Value Evaluator::load(const Load *op, Demand demand) {
    const Value predicate = evaluate(op->predicate, demand);
    const Value index = evaluate(op->index, demand);
    Memory &source = memory(op->name);
    const bool atomic = thread_.atomic_buffers.count(op->name) != 0;
    return generate(op->type, [&](int i) {
        const bool active = needs(demand, i) && predicate[i];
        return active ? source.load(op->type, index.as_int(i), who_, atomic) : 0;
    });
}

void Evaluator::store(const Store *op, Demand demand) {
    const Value predicate = evaluate(op->predicate, demand);
    const Value value = evaluate(op->value, demand);
    const Value index = evaluate(op->index, demand);
    Memory &target = memory(op->name);
    const bool atomic = thread_.atomic_buffers.count(op->name) != 0;
    for (int i = 0; i < value.lanes(); i++) {
        if (needs(demand, i) && predicate[i]) {
            target.store(value.type, index.as_int(i), value[i], who_, atomic);
        }
    }
}

Value Evaluator::ramp(const Ramp *op, Demand demand) {
    const Value base = operand(op->base, demand);
    const Value stride = operand(op->stride, demand);
    const Type type = op->type;
    return generate(type, [&](int i) {
        const int inner = i % base.lanes();
        const uint64_t steps = apply_cast(type, Int(32), i / base.lanes());
        return apply_binary(IRNodeType::Add, type, base[inner],
                            apply_binary(IRNodeType::Mul, type, stride[inner], steps));
    });
}

Value Evaluator::shuffle(const Shuffle *op, Demand demand) {
    std::vector<uint64_t> sources;
    for (const Expr &vector : op->vectors) {
        std::vector<bool> needed(demand ? vector.type().lanes() : 0);
        for (size_t i = 0; demand && i < op->indices.size(); i++) {
            const size_t lane = op->indices[i] - sources.size();
            if ((*demand)[i] && lane < needed.size()) {
                needed[lane] = true;
            }
        }
        const Value source = evaluate(vector, demand ? &needed : nullptr);
        sources.insert(sources.end(), source.bits.begin(), source.bits.end());
    }
    return generate(op->type, [&](int i) { return sources.at(op->indices[i]); });
}

Value Evaluator::reduce(const VectorReduce *op, Demand demand) {
    const int factor = op->value.type().lanes() / op->type.lanes();
    std::vector<bool> needed(demand ? op->value.type().lanes() : 0);
    for (size_t i = 0; i < needed.size(); i++) {
        needed[i] = (*demand)[i / factor];
    }
    const Value source = evaluate(op->value, demand ? &needed : nullptr);
    return generate(op->type, [&](int i) {
        uint64_t total = source[i * factor];
        for (int j = 1; j < factor; j++) {
            total = reduce_pair(op->op, op->type, total, source[i * factor + j]);
        }
        return total;
    });
}

Value Evaluator::reinterpret(const Reinterpret *op, Demand demand) {
    const int from = op->value.type().bits();
    const int to = op->type.bits();
    const int step = std::min(from, to);
    const int total = to * op->type.lanes();
    std::vector<bool> needed(demand ? op->value.type().lanes() : 0);
    for (int bit = 0; demand && bit < total; bit += step) {
        needed[bit / from] = needed[bit / from] || (*demand)[bit / to];
    }
    const Value source = evaluate(op->value, demand ? &needed : nullptr);
    Value result(op->type);
    for (int bit = 0; bit < total; bit += step) {
        result.bits[bit / to] |= wrap(op->type, source[bit / from] >> (bit % from)) << (bit % to);
    }
    return result;
}

}  // namespace lanewise::test
