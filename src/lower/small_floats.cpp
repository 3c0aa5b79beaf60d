#include "lower/small_floats.h"

#include "ir/bindings.h"
#include "ir/conversions.h"
#include "ir/expansion.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/reductions.h"
#include "math/real.h"

namespace lanewise {
namespace {

constexpr int float_infinity = 0x7f800000;
constexpr int half_infinity = 0x7c00;
constexpr int half_smallest_normal = 0x0400;
constexpr int half_sign = 0x8000;
// A float32 has this many more mantissa bits than a float16, and this much more exponent bias.
constexpr int extra_bits = 13;
constexpr int extra_bias = (127 - 15) << 23;

Type storage_type(Type type) {
    return is_small_float(type) ? type.with_code(Type::UInt) : type;
}

Type arithmetic_type(Type type) {
    return is_small_float(type) ? Float(32, type.lanes()) : type;
}

Expr float_from(const Expr &word) {
    return reinterpret(Float(32, word.type().lanes()), word);
}

/// Drops the lowest `count` bits, rounding to nearest even.
Expr drop_bits(const Expr &word, int count) {
    return (word + ((1 << (count - 1)) - 1) + ((word >> count) & 1)) >> count;
}

Expr decode(Type type, const Expr &bits) {
    const Expr word = convert(UInt(32), bits);
    if (type.is_bfloat()) {
        return float_from(word << 16);
    }
    const Expr size = word & (half_sign - 1);
    const Expr subnormal = as_unsigned((Real(convert(Float(32), size)) * 0x1p-24).expr());
    const Expr bias = select(size >= half_infinity, constant_like(word, int64_t{2} * extra_bias),
                             constant_like(word, extra_bias));
    return float_from(select(size < half_smallest_normal, subnormal, (size << extra_bits) + bias) |
                      ((word & half_sign) << 16));
}

Expr encode(Type type, const Expr &value) {
    const Expr word = as_unsigned(value);
    const Expr size = word & 0x7fffffff;
    const Expr is_nan = size > float_infinity;
    if (type.is_bfloat()) {
        return convert(UInt(16), select(is_nan, (word >> 16) | 0x40, drop_bits(word, 16)));
    }
    const Expr subnormal = as_unsigned(convert(Int(32), round(abs(Real(value)) * 0x1p24).expr()));
    const Expr normal = min(drop_bits(size - extra_bias, extra_bits), half_infinity);
    const Expr is_subnormal = size < extra_bias + (half_smallest_normal << extra_bits);
    return convert(UInt(16), select(is_nan, half_sign - 1, is_subnormal, subnormal, normal) |
                                 ((word >> 16) & half_sign));
}

/// decode(encode(value)), for a result that goes straight into more arithmetic.
Expr round_to(Type type, const Expr &value) {
    if (type.is_bfloat()) {
        return decode(type, encode(type, value));
    }
    const Real size = abs(Real(value));
    const Real subnormal = round(size * 0x1p24) * 0x1p-24;
    const Real normal(float_from(drop_bits(as_unsigned(size.expr()), extra_bits) << extra_bits));
    const Real rounded = choose(size < 0x1p-14, subnormal,
                                choose(size < 65520.0, normal, size * 0x1p127));  // or NaN
    return with_sign_of(rounded, Real(value)).expr();
}

Expr convert_once(Expr (*conversion)(Type, const Expr &), Type type, const Expr &operand) {
    Expansion expansion;
    return expansion.finish(conversion(type, expansion.placeholder(operand)));
}

/// Whether `e` computes with its operands' values, as opposed to moving their bits.
bool is_arithmetic(const Expr &e) {
    if (const auto *call = e.as<Call>()) {
        return !call->is_intrinsic({Call::if_then_else, Call::mux, Call::dynamic_shuffle,
                                    Call::extract_bits, Call::return_second});
    }
    return is_elementwise(e) && !e.as<Select>() && !e.as<Reinterpret>();
}

/// Its scope says whether a variable is a small float that the kernel defines, and so holds as
/// bits.
class EmulateSmallFloats : public ScopedMutator<bool> {
public:
    using ScopedMutator::mutate;
    Expr mutate(const Expr &e) override {
        if (!e.defined() || !is_arithmetic(e)) {
            return ScopedMutator::mutate(e);
        }
        return is_small_float(e.type()) ? convert_once(encode, e.type(), compute(e)) : compute(e);
    }

private:
    using ScopedMutator::visit;

    /// The value of `e`, as a float32 if it is a small float.
    Expr value_of(const Expr &e) {
        if (!is_small_float(e.type())) {
            return mutate(e);
        }
        if (const auto constant = as_const_float(e)) {
            return make_const(arithmetic_type(e.type()), *constant);
        }
        return is_arithmetic(e) ? convert_once(round_to, e.type(), compute(e))
                                : convert_once(decode, e.type(), mutate(e));
    }

    /// The arithmetic operation `e`, before any rounding to a small float.
    Expr compute(const Expr &e) {
        std::vector<Expr> operands = operands_of(e);
        bool changed = is_small_float(e.type());
        for (Expr &operand : operands) {
            Expr value = value_of(operand);
            changed = changed || !value.same_as(operand);
            operand = std::move(value);
        }
        if (!changed) {
            return e;
        }
        const Type type = arithmetic_type(e.type());
        if (e.as<Cast>()) {
            return cast(type, operands[0]);
        }
        if (const auto *call = e.as<Call>()) {
            if (const std::optional<MathCall> math = MathCall::match(call);
                math && math->bits == 16) {
                return MathCall{math->function, 32}.make(type, operands);
            }
            return Call::make(type, call->name, operands, call->call_type, call->func,
                              call->value_index, call->image, call->param);
        }
        return with_operands(e, operands, type.lanes());
    }

    Expr visit(const FloatImm *op) override {
        if (!is_small_float(op->type)) {
            return op;
        }
        return Expr(op->type.is_bfloat() ? bfloat16_t(op->value).to_bits()
                                         : float16_t(op->value).to_bits());
    }

    Expr visit(const Variable *op) override {
        if (!is_small_float(op->type)) {
            return op;
        }
        const Type type = storage_type(op->type);
        const bool *holds_bits = scope().find(op->name);
        return holds_bits && *holds_bits ? Variable::make(type, op->name) : reinterpret(type, op);
    }

    bool bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, mutate(value)});
        return is_small_float(value.type());
    }

    Expr visit(const Load *op) override {
        if (!is_small_float(op->type)) {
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
        if (!is_small_float(op->type)) {
            return ScopedMutator::visit(op);
        }
        const Expr base = value_of(op->base);
        return convert_once(encode, op->type, Ramp::make(base, value_of(op->stride), op->lanes));
    }

    Expr visit(const VectorReduce *op) override {
        return is_small_float(op->type) ? mutate(expand_reduction(op)) : ScopedMutator::visit(op);
    }

    Stmt visit(const Allocate *op) override {
        return !is_small_float(op->type)
                   ? ScopedMutator::visit(op)
                   : with_shape(op, storage_type(op->type), op->extents, mutate(op->body));
    }
};

}  // namespace

Stmt emulate_small_floats(const Stmt &kernel) {
    return EmulateSmallFloats().apply(kernel);
}

}  // namespace lanewise
