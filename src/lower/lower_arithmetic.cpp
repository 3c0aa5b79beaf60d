#include "lower/lower_arithmetic.h"

#include "device/profile.h"
#include "diagnose/kernel_size.h"
#include "diagnose/refuse_missing_types.h"
#include "ir/bindings.h"
#include "ir/conversions.h"
#include "ir/errors.h"
#include "ir/expansion.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "ir/ranges.h"
#include "ir/reductions.h"
#include "lower/halide_intrinsics.h"
#include "lower/integer_division.h"
#include "lower/native_float16.h"
#include "lower/small_floats.h"
#include "lower/verify_lowered.h"
#include "math/device_functions.h"
#include "math/float_division.h"
#include "math/math_functions.h"

#include <list>

namespace lanewise {
namespace {

/// Whether `e` has Halide's meaning as it stands. Some operations of the basic set have it only
/// for some operands, or only roughly.
bool needs_no_rule(const Expr &e) {
    if (const auto *call = e.as<Call>()) {
        if (call->is_intrinsic({Call::shift_left, Call::shift_right, Call::div_round_to_zero,
                                Call::mod_round_to_zero, Call::strict_div, Call::strict_lt,
                                Call::strict_le}) ||
            is_math_call(call, "sqrt")) {
            return false;
        }
    }
    if (const auto *cast = e.as<Cast>()) {
        if (cast->value.type().is_float() && (cast->type.bits() < 32 || cast->type.is_uint())) {
            return false;
        }
    }
    return e.as<Variable>() || (!e.as<Div>() && is_basic(e));
}

/// Arithmetic on bool is that of a one-bit unsigned integer.
Expr lower_bool_arithmetic(const Expr &e, const Expr &a, const Expr &b) {
    switch (e.node_type()) {
    case IRNodeType::Add:
    case IRNodeType::Sub:
        return a != b;
    case IRNodeType::Mul:
    case IRNodeType::Min:
        return a && b;
    case IRNodeType::Max:
        return a || b;
    case IRNodeType::LT:
        return !a && b;
    case IRNodeType::LE:
        return !a || b;
    case IRNodeType::GT:
        return a && !b;
    case IRNodeType::GE:
        return a || !b;
    case IRNodeType::Ramp:
        return convert(Bool(), Ramp::make(promote(a), promote(b), e.as<Ramp>()->lanes));
    default:
        internal_error("no rule lowers {}", e);
    }
}

/// Halide writes `-x` as `0 - x`, which its CPU code takes for a negation, and a device would not:
/// the two differ in the sign of a zero.
Stmt use_negations(const Stmt &kernel) {
    struct Negator : DeviceCodeMutator {
        using DeviceCodeMutator::visit;
        Expr visit(const Sub *op) override {
            return op->type.is_float() && is_const_zero(op->a)
                       ? make_intrinsic(Intrinsic::Negate, op->type, {mutate(op->b)})
                       : DeviceCodeMutator::visit(op);
        }
    };
    return Negator().apply(kernel);
}

class LowerArithmetic : public DeviceCodeMutator {
public:
    LowerArithmetic(const Stmt &kernel, const DeviceProfile &device,
                    const std::function<bool(const Expr &)> &is_native)
        : added_(kernel, device), device_(device), is_native_(is_native) {}

    using DeviceCodeMutator::mutate;
    Expr mutate(const Expr &e) override {
        if (!e.defined() || needs_no_rule(e) || is_native_(e)) {
            return DeviceCodeMutator::mutate(e);
        }
        if (const auto *reduction = e.as<VectorReduce>()) {
            return mutate(expand_reduction(reduction));
        }

        Expansion expansion;
        std::vector<Expr> operands;
        std::list<ScopedBinding<ConstantInterval>> operand_ranges;
        for (const Expr &original : operands_of(e)) {
            const Expr lowered = mutate(original);
            operands.push_back(expansion.placeholder(lowered));
            if (!operands.back().same_as(lowered)) {
                operand_ranges.emplace_back(ranges_.variables(),
                                            operands.back().as<Variable>()->name,
                                            ranges_.of(original));
            }
        }
        const Expr rule = apply_rule(e, operands);
        // One `pow` becomes a hundred operations, so a huge kernel has to be stopped midway.
        added_.add(Expansion().finish(rule));
        return expansion.finish(rule);
    }

private:
    using DeviceCodeMutator::visit;

    Expr apply_rule(const Expr &e, const std::vector<Expr> &operands) const {
        if (Call::as_intrinsic(e, {Call::strict_le})) {
            const Real a(operands[0]), b(operands[1]);
            const Expr not_greater = !unless_nan(a > b, a, b);
            // Halide's x86 code stops at this, which holds for a NaN.
            return device_.host_negates_comparisons ? not_greater : unless_nan(not_greater, a, b);
        }
        if (device_.float_mode == FloatMode::Fast && e.type().element_of() == Float(32)) {
            if (e.as<Div>()) {
                return Div::make(operands[0], operands[1]);
            }
            if (e.as<Call>() && is_device_function(e.as<Call>())) {
                return device_function(e.as<Call>(), operands);
            }
        }
        if (const auto *call = e.as<Call>()) {
            Expr result = call->is_intrinsic() ? lower_halide_intrinsic(call, operands, ranges_)
                                               : math_function(call, operands);
            if (!result.defined()) {
                refuse_call(call);
            }
            // Halide's own pass for this flag ran before there was arithmetic to find in a lerp.
            const bool is_strict_lerp =
                call->is_intrinsic(Call::lerp) && call->type.is_float() && device_.is_strict_float;
            return is_strict_lerp ? strictify_float(result) : result;
        }
        const Expr &a = operands.front();
        const Expr &b = operands.back();
        switch (e.node_type()) {
        case IRNodeType::Cast:
            return convert_wrapping(e.type(), a);
        case IRNodeType::Reinterpret:
            return reinterpret_as(e.type(), a);
        case IRNodeType::Div:
            return e.type().is_float() ? quotient(Real(a), Real(b)).expr()
                                       : euclidean_quotient(a, b, ranges_);
        case IRNodeType::Mod:
            return e.type().is_float()
                       ? float_remainder(Real(a), Real(b), device_.is_strict_float).expr()
                       : euclidean_remainder(a, b, ranges_);
        default:
            return lower_bool_arithmetic(e, a, b);
        }
    }

    [[noreturn]] void refuse_call(const Call *call) const {
        if (call->is_intrinsic(Call::signed_integer_overflow)) {
            refuse(current_func(), "has a signed integer constant that overflows, which Halide "
                                   "leaves undefined. Use an unsigned or a wider type.");
        }
        refuse(current_func(),
               "calls {}, which a GPU kernel cannot do. Schedule the Func on the host.",
               call->name);
    }

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, mutate(value)});
        ranges_.variables().push(name, ranges_.of(value));
    }

    void leave_let(const std::string &name, Bindings & /*lets*/) override {
        ranges_.variables().pop(name);
    }

    Stmt visit(const For *op) override {
        const ScopedBinding<ConstantInterval> range(ranges_.variables(), op->name, ranges_.of(op));
        return DeviceCodeMutator::visit(op);
    }

    KernelSize added_;
    const DeviceProfile &device_;
    const std::function<bool(const Expr &)> &is_native_;
    Ranges ranges_;
};

}  // namespace

Stmt lower_arithmetic(const Stmt &kernel, const DeviceProfile &device) {
    return lower_arithmetic_except(kernel, device,
                                   [&](const Expr &e) { return device.is_native(e); });
}

Stmt lower_arithmetic_except(const Stmt &kernel, const DeviceProfile &device,
                             const std::function<bool(const Expr &)> &is_native) {
    Stmt lowered = use_negations(kernel);
    lowered =
        device.float16_form == Float16Form::Native ? use_native_float16(lowered, device) : lowered;
    lowered =
        LowerArithmetic(kernel, device, is_native).apply(emulate_small_floats(lowered, device));
    refuse_missing_types(lowered, device);
    return lowered;
}

}  // namespace lanewise
