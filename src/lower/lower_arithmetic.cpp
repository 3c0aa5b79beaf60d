#include "lower/lower_arithmetic.h"

#include "ir/bindings.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/kernel.h"
#include "ir/kernel_size.h"
#include "ir/mutator.h"
#include "ir/reductions.h"
#include "lower/check_lowered.h"
#include "lower/conversions.h"
#include "lower/expansion.h"
#include "lower/float_division.h"
#include "lower/halide_intrinsics.h"
#include "lower/integer_division.h"
#include "lower/math_functions.h"
#include "lower/small_floats.h"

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
            starts_with(call->name, "sqrt_")) {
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

class LowerArithmetic : public DeviceCodeMutator {
public:
    LowerArithmetic(const Stmt &kernel, const Target &target,
                    const std::function<bool(const Expr &)> &is_native)
        : added_(kernel), target_(target), is_native_(is_native) {}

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
            operands.push_back(expansion.stand_in(lowered));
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
            return target_.arch == Target::X86 ? not_greater : unless_nan(not_greater, a, b);
        }
        if (const auto *call = e.as<Call>()) {
            Expr result = call->is_intrinsic() ? lower_halide_intrinsic(call, operands, ranges_)
                                               : math_function(call->name, call->type, operands);
            if (!result.defined()) {
                refuse(call);
            }
            // Halide's own pass for this flag ran before there was arithmetic to find in a lerp.
            const bool is_strict_lerp = call->is_intrinsic(Call::lerp) && call->type.is_float() &&
                                        target_.has_feature(Target::StrictFloat);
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
                       ? float_remainder(Real(a), Real(b), target_.has_feature(Target::StrictFloat))
                             .expr()
                       : euclidean_remainder(a, b, ranges_);
        default:
            return lower_bool_arithmetic(e, a, b);
        }
    }

    [[noreturn]] void refuse(const Call *call) const {
        if (call->is_intrinsic(Call::signed_integer_overflow)) {
            user_error("A signed integer constant overflows in Func {}, which Halide leaves "
                       "undefined. Use an unsigned or a wider type.",
                       current_func());
        }
        user_error("Func {} calls {}, which a GPU kernel cannot do. Schedule the Func on the host.",
                   current_func(), call->name);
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
    const Target &target_;
    const std::function<bool(const Expr &)> &is_native_;
    Ranges ranges_;
};

void refuse_missing_types(const Stmt &kernel, const Target &target) {
    const auto *loop = kernel.as<For>();
    if (!loop || loop->device_api != DeviceAPI::Vulkan) {
        return;
    }
    for_each_device_node(kernel, [&](const Expr &e, const std::string &func) {
        const Type type = e.type().element_of();
        if (type.bits() != 64 || type.is_handle()) {
            return;
        }
        const Target::Feature needed =
            type.is_float() ? Target::VulkanFloat64 : Target::VulkanInt64;
        if (!target.has_feature(needed)) {
            user_error("Func {} computes with {}. Add {} to the target, or use a 32-bit type.",
                       func, type, Target::feature_to_name(needed));
        }
    });
}

}  // namespace

Stmt lower_arithmetic(const Stmt &kernel, const Target &target) {
    return lower_arithmetic_except(kernel, target, [](const Expr & /*e*/) { return false; });
}

Stmt lower_arithmetic_except(const Stmt &kernel, const Target &target,
                             const std::function<bool(const Expr &)> &is_native) {
    Stmt lowered = LowerArithmetic(kernel, target, is_native).apply(emulate_small_floats(kernel));
    refuse_missing_types(lowered, target);
    return lowered;
}

}  // namespace lanewise
