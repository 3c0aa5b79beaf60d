#include "lower/native_float16.h"

#include "ir/expressions.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "ir/reductions.h"
#include "ir/statements.h"
#include "lower/small_floats.h"

#include <algorithm>

namespace lanewise {
namespace {

bool is_float16(const Expr &e) {
    return e.type().element_of() == Float(16);
}

bool is_float16_arithmetic(const Expr &e) {
    if (!is_arithmetic(e) && !e.as<VectorReduce>() && !e.as<Ramp>()) {
        return false;
    }
    const std::vector<Expr> operands = operands_of(e);
    return is_float16(e) || std::any_of(operands.begin(), operands.end(), is_float16);
}

bool has_float16_instruction(const Expr &e) {
    if (const auto *cast = e.as<Cast>()) {
        return cast->type.element_of() == Float(32) || cast->value.type().element_of() == Float(32);
    }
    if (const auto *call = e.as<Call>()) {
        return intrinsic_of(call) == Intrinsic::Negate ||
               call->is_intrinsic(
                   {Call::abs, Call::strict_add, Call::strict_sub, Call::strict_mul});
    }
    return !e.as<Div>() && !e.as<Mod>() && !e.as<Ramp>();
}

class UseNativeFloat16 : public DeviceCodeMutator {
public:
    explicit UseNativeFloat16(bool may_fuse) : may_fuse_(may_fuse) {}

    using DeviceCodeMutator::mutate;
    Expr mutate(const Expr &e) override {
        if (!e.defined() || !is_float16_arithmetic(e)) {
            return DeviceCodeMutator::mutate(e);
        }
        if (const auto *reduction = e.as<VectorReduce>()) {
            return mutate(expand_reduction(reduction));
        }
        std::vector<Expr> operands = operands_of(e);
        for (Expr &operand : operands) {
            operand = mutate(operand);
        }
        if (!has_float16_instruction(e)) {
            return through_float32(e, operands);
        }
        if (may_fuse_ || !(e.as<Add>() || e.as<Sub>() || e.as<Mul>())) {
            return with_operands(e, operands, e.type().lanes());
        }
        const auto strict = e.as<Add>()   ? Call::strict_add
                            : e.as<Sub>() ? Call::strict_sub
                                          : Call::strict_mul;
        return Call::make(e.type(), strict, operands, Call::PureIntrinsic);
    }

private:
    static Expr through_float32(const Expr &e, std::vector<Expr> operands) {
        for (Expr &operand : operands) {
            operand =
                is_float16(operand) ? cast(Float(32, operand.type().lanes()), operand) : operand;
        }
        const Type type = is_float16(e) ? Float(32, e.type().lanes()) : e.type();
        return cast(e.type(), in_float32(e, type, operands));
    }

    bool may_fuse_;
};

}  // namespace

bool computes_with_float16(const Stmt &kernel) {
    return any_expression(kernel, is_float16_arithmetic);
}

Stmt use_native_float16(const Stmt &kernel, const DeviceProfile &device) {
    return UseNativeFloat16(device.float_mode == FloatMode::Fast).apply(kernel);
}

}  // namespace lanewise
