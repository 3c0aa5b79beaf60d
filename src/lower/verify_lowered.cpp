#include "lower/verify_lowered.h"

#include "ir/effects.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "lower/small_floats.h"
#include "math/device_functions.h"

namespace lanewise {
namespace {

bool is_basic_extern(const Call *op) {
    static const std::set<std::string> functions{"floor", "ceil", "trunc", "sqrt", "fma"};
    const std::optional<MathCall> math = MathCall::match(op);
    return math && ((functions.count(math->function) != 0 && math->bits >= 32) ||
                    (math->function == "fast_inverse_sqrt" && math->bits == 32));
}

bool is_basic_call(const Call *op) {
    const Type type = op->type;
    const bool is_integer = type.is_int_or_uint() && !type.is_bool();
    if (op->is_intrinsic({Call::bitwise_and, Call::bitwise_or, Call::bitwise_xor, Call::bitwise_not,
                          Call::div_round_to_zero})) {
        return is_integer;
    }
    if (op->is_intrinsic({Call::shift_left, Call::shift_right})) {
        return is_integer && op->args[1].type() == type.with_code(Type::UInt);
    }
    if (op->is_intrinsic(Call::mod_round_to_zero)) {
        return is_integer && type.is_uint();
    }
    if (op->is_intrinsic({Call::popcount, Call::count_leading_zeros, Call::count_trailing_zeros})) {
        return type.bits() == 32;
    }
    if (op->is_intrinsic({Call::abs, Call::round})) {
        return type.is_float();
    }
    return op->is_intrinsic({Call::if_then_else, Call::strict_add, Call::strict_sub,
                             Call::strict_mul, Call::strict_div, Call::strict_lt, Call::strict_le,
                             Call::strict_eq}) ||
           is_collective(op) || intrinsic_of(op) || is_basic_extern(op);
}

}  // namespace

bool is_basic(const Expr &e) {
    const Type type = e.type();
    if (type.is_bfloat()) {
        return false;
    }
    switch (e.node_type()) {
    case IRNodeType::Add:
    case IRNodeType::Sub:
    case IRNodeType::Mul:
    case IRNodeType::Min:
    case IRNodeType::Max:
    case IRNodeType::Ramp:
        return !type.is_bool();
    case IRNodeType::Div:
        return type.is_float();
    case IRNodeType::Mod:
        return false;
    case IRNodeType::LT:
    case IRNodeType::LE:
    case IRNodeType::GT:
    case IRNodeType::GE:
        return !operands_of(e)[0].type().is_bool();
    case IRNodeType::Cast:
    case IRNodeType::Reinterpret:
        return !type.is_bool() && !operands_of(e)[0].type().is_bool();
    case IRNodeType::VectorReduce:
        return e.as<VectorReduce>()->op != VectorReduce::SaturatingAdd;
    case IRNodeType::Call:
        return is_basic_call(e.as<Call>());
    default:
        return true;
    }
}

void verify_arithmetic_lowered(const Stmt &kernel, const DeviceProfile &device) {
    for_each_device_node(kernel, [&](const Expr &e, const std::string &func) {
        const bool is_rough = device.float_mode == FloatMode::Fast && e.as<Call>() &&
                              is_device_function(e.as<Call>());
        const bool has_type =
            !is_small_float(e.type()) || device.float16_form == Float16Form::Native;
        if (!has_type || !(is_basic(e) || is_rough || device.is_native(e))) {
            internal_error("in Func {}, this {} operation was not lowered: {}", func, e.type(), e);
        }
    });
}

}  // namespace lanewise
