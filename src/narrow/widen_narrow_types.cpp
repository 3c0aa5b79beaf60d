#include "narrow/widen_narrow_types.h"

#include "ir/bindings.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/ranges.h"
#include "narrow/widened.h"

#include <algorithm>

namespace lanewise {
namespace {

/// Whether the upper bits of operand `i` have no bearing on the lower bits of `e`.
bool ignores_upper_bits(const Expr &e, size_t i) {
    if (const auto *call = e.as<Call>()) {
        return call->is_intrinsic({Call::bitwise_and, Call::bitwise_or, Call::bitwise_xor,
                                   Call::bitwise_not, Call::if_then_else}) ||
               (call->is_intrinsic(Call::shift_left) && i == 0);
    }
    return e.as<Add>() || e.as<Sub>() || e.as<Mul>() || e.as<Select>();
}

class WidenNarrowTypes : public ScopedMutator<ConstantInterval> {
public:
    explicit WidenNarrowTypes(Registers registers) : registers_(registers) {}

    using ScopedMutator::mutate;
    Expr mutate(const Expr &e) override { return exact(e).value; }

private:
    using ScopedMutator::visit;

    ConstantInterval bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        const Widened wide = widen(value);
        lets.append({name, wide.value});
        return wide.range;
    }

    Stmt visit(const Store *op) override {
        const Type type = op->value.type();
        const Expr wide = widen(op->value).value;
        const Expr value = registers_.is_narrow(type) ? Cast::make(type, wide) : wide;
        return make_store(op, value, mutate(op->index), mutate(op->predicate), op->alignment);
    }

    Widened exact(const Expr &e) { return widen(e).exact(e.type()); }

    Widened widen(const Expr &e) {
        const Type type = registers_.type_for(e.type());
        switch (e.node_type()) {
        case IRNodeType::IntImm:
            return constant(e, e.as<IntImm>()->value);
        case IRNodeType::UIntImm:
            return constant(e, static_cast<int64_t>(e.as<UIntImm>()->value));
        case IRNodeType::FloatImm:
        case IRNodeType::StringImm:
            return {e};
        case IRNodeType::Variable: {
            const std::string &name = e.as<Variable>()->name;
            const ConstantInterval *range = scope().find(name);
            return {type == e.type() ? e : Variable::make(type, name),
                    range ? *range : ConstantInterval()};
        }
        case IRNodeType::Let: {
            LetChain chain(*this, e);
            const Widened body = widen(chain.body());
            return {chain.lets().wrap(body.value), body.range};
        }
        case IRNodeType::Load:
            return {cast(type, Mutator::visit(e.as<Load>())),
                    ConstantInterval::bounds_of_type(e.type())};
        case IRNodeType::Cast:
            return widen_cast(e.as<Cast>());
        case IRNodeType::Reinterpret: {
            const Expr source = e.as<Reinterpret>()->value;
            if (registers_.is_narrow(source.type()) || registers_.is_narrow(e.type())) {
                return reinterpret_widened(widen(source), source.type(), e.type(), registers_);
            }
            return {Reinterpret::make(type, widen(source).value)};
        }
        case IRNodeType::Ramp: {
            const auto *op = e.as<Ramp>();
            const Widened base = widen(op->base), stride = widen(op->stride);
            const bool unchanged = base.value.same_as(op->base) && stride.value.same_as(op->stride);
            return {unchanged ? e : Ramp::make(base.value, stride.value, op->lanes),
                    base.range + stride.range * ConstantInterval(0, op->lanes - 1)};
        }
        case IRNodeType::Broadcast: {
            const auto *op = e.as<Broadcast>();
            const Widened value = exact(op->value);
            return {value.value.same_as(op->value) ? e : Broadcast::make(value.value, op->lanes),
                    value.range};
        }
        case IRNodeType::Shuffle:
            return widen_shuffle(e.as<Shuffle>());
        case IRNodeType::VectorReduce:
            return widen_reduction(e.as<VectorReduce>());
        default:
            return widen_elementwise(e);
        }
    }

    Widened constant(const Expr &e, int64_t value) const {
        return {registers_.is_narrow(e.type()) ? make_const(registers_.type_for(e.type()), value)
                                               : e,
                ConstantInterval::single_point(value)};
    }

    Widened widen_cast(const Cast *op) {
        const Type from = op->value.type(), to = registers_.type_for(op->type);
        if (from.is_float() && registers_.is_narrow(op->type)) {
            return Widened(Cast::make(Int(32, to.lanes()), widen(op->value).value)).as(to);
        }
        const bool truncates = op->type.is_int_or_uint() && op->type.bits() <= from.bits();
        const Widened value = truncates ? widen(op->value) : exact(op->value);
        return value.as(to);
    }

    Widened widen_shuffle(const Shuffle *op) {
        std::vector<Expr> sources;
        std::optional<ConstantInterval> range;
        for (const Expr &source : op->vectors) {
            const Widened value = widen(source);
            sources.push_back(value.value);
            range = ConstantInterval::make_union(range.value_or(value.range), value.range);
        }
        return {Shuffle::make(sources, op->indices), range.value_or(ConstantInterval())};
    }

    Widened widen_reduction(const VectorReduce *op) {
        const bool wraps = op->op == VectorReduce::Add || op->op == VectorReduce::Mul;
        const Widened value = wraps ? widen(op->value) : exact(op->value);
        const int factor = op->value.type().lanes() / op->type.lanes();
        return {VectorReduce::make(op->op, value.value, op->type.lanes()),
                op->op == VectorReduce::Add ? value.range * factor
                : wraps                     ? ConstantInterval()
                                            : value.range};
    }

    Widened widen_elementwise(const Expr &e) {
        std::vector<Expr> operands = operands_of(e);
        std::vector<ConstantInterval> ranges;
        for (size_t i = 0; i < operands.size(); i++) {
            const Widened operand =
                ignores_upper_bits(e, i) ? widen(operands[i]) : exact(operands[i]);
            operands[i] = operand.value;
            ranges.push_back(operand.range);
        }
        const auto *call = e.as<Call>();
        const Expr value =
            call ? Call::make(registers_.type_for(e.type()), call->name, operands, call->call_type)
                 : with_operands(e, operands, e.type().lanes());
        return {value, range_of_operation(e, ranges)};
    }

    Registers registers_;
};

class WidenedVerifier : public DeviceCodeMutator {
public:
    explicit WidenedVerifier(Registers registers) : registers_(registers) {}

    using DeviceCodeMutator::mutate;
    Expr mutate(const Expr &e) override {
        if (registers_.is_narrow(e.type())) {
            internal_error("{} is still computed in {}", e, e.type());
        }
        const auto *cast = e.as<Cast>();
        mutate_operands(cast && cast->value.as<Load>() ? cast->value : e);
        return e;
    }

private:
    using DeviceCodeMutator::visit;
    Stmt visit(const Store *op) override {
        const auto *cast = op->value.as<Cast>();
        mutate(cast && registers_.is_narrow(cast->type) ? cast->value : op->value);
        mutate(op->index);
        return op;
    }

    Registers registers_;
};

}  // namespace

Stmt widen_narrow_types(const Stmt &kernel, Registers registers) {
    return WidenNarrowTypes(registers).apply(kernel);
}

void verify_widened(const Stmt &kernel, Registers registers) {
    WidenedVerifier(registers).apply(kernel);
}

}  // namespace lanewise
