#include "lower/small_floats.h"

#include "ir/bindings.h"
#include "ir/expansion.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/reductions.h"
#include "math/small_float_bits.h"

namespace lanewise {
namespace {

Expr convert_once(Expr (*conversion)(Type, const Expr &), Type type, const Expr &operand) {
    Expansion expansion;
    return expansion.finish(conversion(type, expansion.placeholder(operand)));
}

/// Whether the result of `e` is one of its operands, but for the sign.
bool needs_no_rounding(const Expr &e) {
    return e.as<Min>() || e.as<Max>() || as_intrinsic(e, Intrinsic::Negate) ||
           Call::as_intrinsic(e, {Call::abs, Call::strict_min, Call::strict_max});
}

/// Its scope says whether a variable is a small float that the kernel defines, and so holds as
/// bits.
class EmulateSmallFloats : public ScopedMutator<bool> {
public:
    explicit EmulateSmallFloats(const DeviceProfile &device) : device_(device) {}

    using ScopedMutator::mutate;
    Expr mutate(const Expr &e) override {
        if (!e.defined() || !is_arithmetic(e)) {
            return ScopedMutator::mutate(e);
        }
        return is_emulated(e.type()) ? convert_once(math::encode_small_float, e.type(), compute(e))
                                     : compute(e);
    }

private:
    using ScopedMutator::visit;

    bool is_emulated(Type type) const {
        return type.is_bfloat() ||
               (is_small_float(type) && device_.float16_form == Float16Form::Emulated);
    }

    Type storage_type(Type type) const {
        return is_emulated(type) ? type.with_code(Type::UInt) : type;
    }

    Type arithmetic_type(Type type) const {
        return is_emulated(type) ? Float(32, type.lanes()) : type;
    }

    /// The value of `e`, as a float32 if it is a small float.
    Expr value_of(const Expr &e) {
        if (!is_emulated(e.type())) {
            return mutate(e);
        }
        if (const auto constant = as_const_float(e)) {
            return make_const(arithmetic_type(e.type()), *constant);
        }
        if (!is_arithmetic(e)) {
            return convert_once(math::decode_small_float, e.type(), mutate(e));
        }
        if (needs_no_rounding(e) ||
            (device_.float_mode == FloatMode::Fast && !e.as<Cast>() && !e.type().is_bfloat())) {
            return compute(e);
        }
        const bool is_sum = e.as<Add>() || e.as<Sub>() ||
                            Call::as_intrinsic(e, {Call::strict_add, Call::strict_sub});
        return convert_once(is_sum ? math::round_sum_to_small_float : math::round_to_small_float,
                            e.type(), compute(e));
    }

    /// The arithmetic operation `e`, before any rounding to a small float.
    Expr compute(const Expr &e) {
        std::vector<Expr> operands = operands_of(e);
        bool changed = is_emulated(e.type());
        for (Expr &operand : operands) {
            Expr value = value_of(operand);
            changed = changed || !value.same_as(operand);
            operand = std::move(value);
        }
        return changed ? in_float32(e, arithmetic_type(e.type()), operands) : e;
    }

    Expr visit(const FloatImm *op) override {
        if (!is_emulated(op->type)) {
            return op;
        }
        return Expr(op->type.is_bfloat() ? bfloat16_t(op->value).to_bits()
                                         : float16_t(op->value).to_bits());
    }

    Expr visit(const Variable *op) override {
        if (!is_emulated(op->type)) {
            return op;
        }
        const Type type = storage_type(op->type);
        const bool *holds_bits = scope().find(op->name);
        return holds_bits && *holds_bits ? Variable::make(type, op->name) : reinterpret(type, op);
    }

    bool bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, mutate(value)});
        return is_emulated(value.type());
    }

    Expr visit(const Load *op) override {
        if (!is_emulated(op->type)) {
            return ScopedMutator::visit(op);
        }
        const Expr index = mutate(op->index);
        return make_load(op, storage_type(op->type), index, mutate(op->predicate), op->alignment);
    }

    Expr visit(const Reinterpret *op) override {
        const Expr value = mutate(op->value);
        const Type type = storage_type(op->type);
        if (type == op->type && value.same_as(op->value)) {
            return op;
        }
        return type == value.type() ? value : reinterpret(type, value);
    }

    Expr visit(const Call *op) override {
        return Call::make(storage_type(op->type), op->name, mutate_with_changes(op->args).first,
                          op->call_type);
    }

    Expr visit(const Ramp *op) override {
        if (!is_emulated(op->type)) {
            return ScopedMutator::visit(op);
        }
        const Expr base = value_of(op->base);
        return convert_once(math::encode_small_float, op->type,
                            Ramp::make(base, value_of(op->stride), op->lanes));
    }

    Expr visit(const VectorReduce *op) override {
        return is_emulated(op->type) ? mutate(expand_reduction(op)) : ScopedMutator::visit(op);
    }

    Stmt visit(const Allocate *op) override {
        return !is_emulated(op->type)
                   ? ScopedMutator::visit(op)
                   : with_shape(op, storage_type(op->type), op->extents, mutate(op->body));
    }

    const DeviceProfile &device_;
};

}  // namespace

bool is_arithmetic(const Expr &e) {
    if (const auto *call = e.as<Call>()) {
        return !call->is_intrinsic({Call::if_then_else, Call::mux, Call::dynamic_shuffle,
                                    Call::extract_bits, Call::return_second});
    }
    return is_elementwise(e) && !e.as<Select>() && !e.as<Reinterpret>();
}

Expr in_float32(const Expr &e, Type type, const std::vector<Expr> &operands) {
    if (e.as<Cast>()) {
        return cast(type, operands[0]);
    }
    if (const auto *call = e.as<Call>()) {
        if (const std::optional<MathCall> math = MathCall::match(call); math && math->bits == 16) {
            return MathCall{math->function, 32}.make(type, operands);
        }
        return Call::make(type, call->name, operands, call->call_type, call->func,
                          call->value_index, call->image, call->param);
    }
    return with_operands(e, operands, type.lanes());
}

Stmt emulate_small_floats(const Stmt &kernel, const DeviceProfile &device) {
    return EmulateSmallFloats(device).apply(kernel);
}

}  // namespace lanewise
