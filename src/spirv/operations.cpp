#include "spirv/operations.h"

#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "table/kernel_table.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <optional>

namespace lanewise::spirv {
namespace {

using spv::Op;

[[noreturn]] void unknown_operation(const Expr &e) {
    internal_error("the SPIR-V emitter can't print this {}: {}", e.type(), e);
}

/// An operation's instruction for each kind of operand, where it has one.
template <typename Instruction>
struct ByKind {
    std::optional<Instruction> floats;
    std::optional<Instruction> signed_ints;
    std::optional<Instruction> unsigned_ints;
    std::optional<Instruction> bools;

    std::optional<Instruction> of(Type type) const {
        if (type.is_bool()) {
            return bools;
        }
        if (type.is_float()) {
            return floats;
        }
        return type.is_int() ? signed_ints : unsigned_ints;
    }
};

const std::map<IRNodeType, ByKind<Op>> node_instructions = {
    {IRNodeType::Add, {Op::OpFAdd, Op::OpIAdd, Op::OpIAdd, {}}},
    {IRNodeType::Sub, {Op::OpFSub, Op::OpISub, Op::OpISub, {}}},
    {IRNodeType::Mul, {Op::OpFMul, Op::OpIMul, Op::OpIMul, {}}},
    {IRNodeType::Div, {Op::OpFDiv, {}, {}, {}}},
    {IRNodeType::EQ, {Op::OpFOrdEqual, Op::OpIEqual, Op::OpIEqual, Op::OpLogicalEqual}},
    {IRNodeType::NE,
     {Op::OpFUnordNotEqual, Op::OpINotEqual, Op::OpINotEqual, Op::OpLogicalNotEqual}},
    {IRNodeType::LT, {Op::OpFOrdLessThan, Op::OpSLessThan, Op::OpULessThan, {}}},
    {IRNodeType::LE, {Op::OpFOrdLessThanEqual, Op::OpSLessThanEqual, Op::OpULessThanEqual, {}}},
    {IRNodeType::GT, {Op::OpFOrdGreaterThan, Op::OpSGreaterThan, Op::OpUGreaterThan, {}}},
    {IRNodeType::GE,
     {Op::OpFOrdGreaterThanEqual, Op::OpSGreaterThanEqual, Op::OpUGreaterThanEqual, {}}},
    {IRNodeType::And, {{}, {}, {}, Op::OpLogicalAnd}},
    {IRNodeType::Or, {{}, {}, {}, Op::OpLogicalOr}},
    {IRNodeType::Not, {{}, {}, {}, Op::OpLogicalNot}},
    {IRNodeType::Select, {{}, {}, {}, Op::OpSelect}},
};

const std::map<IRNodeType, ByKind<GLSLstd450>> node_functions = {
    {IRNodeType::Min, {GLSLstd450FMin, GLSLstd450SMin, GLSLstd450UMin, {}}},
    {IRNodeType::Max, {GLSLstd450FMax, GLSLstd450SMax, GLSLstd450UMax, {}}},
};

// Calls go by Halide's names, less any suffix for the float type.
const std::map<std::string, ByKind<Op>> call_instructions = {
    {"bitwise_and", {{}, Op::OpBitwiseAnd, Op::OpBitwiseAnd, {}}},
    {"bitwise_or", {{}, Op::OpBitwiseOr, Op::OpBitwiseOr, {}}},
    {"bitwise_xor", {{}, Op::OpBitwiseXor, Op::OpBitwiseXor, {}}},
    {"bitwise_not", {{}, Op::OpNot, Op::OpNot, {}}},
    {"shift_left", {{}, Op::OpShiftLeftLogical, Op::OpShiftLeftLogical, {}}},
    {"shift_right", {{}, Op::OpShiftRightArithmetic, Op::OpShiftRightLogical, {}}},
    {"div_round_to_zero", {{}, Op::OpSDiv, Op::OpUDiv, {}}},
    {"mod_round_to_zero", {{}, {}, Op::OpUMod, {}}},
    {"popcount", {{}, Op::OpBitCount, Op::OpBitCount, {}}},
    {"strict_eq", {Op::OpFOrdEqual, {}, {}, {}}},
    {"strict_lt", {Op::OpFOrdLessThan, {}, {}, {}}},
    {"strict_le", {Op::OpFOrdLessThanEqual, {}, {}, {}}},
};

const std::map<std::string, Op> uncontracted_instructions = {
    {"strict_add", Op::OpFAdd},
    {"strict_sub", Op::OpFSub},
    {"strict_mul", Op::OpFMul},
    {"strict_div", Op::OpFDiv},
};

const std::map<std::string, GLSLstd450> float_functions = {
    {"abs", GLSLstd450FAbs},        {"acos", GLSLstd450Acos},
    {"acosh", GLSLstd450Acosh},     {"asin", GLSLstd450Asin},
    {"asinh", GLSLstd450Asinh},     {"atan", GLSLstd450Atan},
    {"atan2", GLSLstd450Atan2},     {"atanh", GLSLstd450Atanh},
    {"ceil", GLSLstd450Ceil},       {"cos", GLSLstd450Cos},
    {"cosh", GLSLstd450Cosh},       {"exp", GLSLstd450Exp},
    {"floor", GLSLstd450Floor},     {"fast_inverse_sqrt", GLSLstd450InverseSqrt},
    {"log", GLSLstd450Log},         {"pow", GLSLstd450Pow},
    {"round", GLSLstd450RoundEven}, {"sin", GLSLstd450Sin},
    {"sinh", GLSLstd450Sinh},       {"sqrt", GLSLstd450Sqrt},
    {"tan", GLSLstd450Tan},         {"tanh", GLSLstd450Tanh},
    {"trunc", GLSLstd450Trunc},
};

template <typename Key, typename Instruction>
std::optional<Instruction> look_up(const std::map<Key, ByKind<Instruction>> &table, const Key &key,
                                   Type type) {
    const auto entry = table.find(key);
    return entry == table.end() ? std::nullopt : entry->second.of(type);
}

Id call_glsl(FunctionBuilder &function, GLSLstd450 name, Type type, const Words &operands) {
    return function.value(Op::OpExtInst, type,
                          join({function.module().glsl_instructions(), word(name)}, operands));
}

Id constant_lanes_of(FunctionBuilder &function, Type type, uint64_t bits) {
    return function.splat(type, function.module().constant(type.element_of(), bits));
}

uint64_t bits_of(const FloatImm *op) {
    switch (op->type.bits()) {
    case 16:
        return float16_t(op->value).to_bits();
    case 32:
        return reinterpret_bits<uint32_t>(static_cast<float>(op->value));
    default:
        return reinterpret_bits<uint64_t>(op->value);
    }
}

bool changes_only_width(const Cast *op) {
    return op->type.is_float() == op->value.type().is_float();
}

Id print_cast(FunctionBuilder &function, const Cast *op, Id operand) {
    const Type from = op->value.type();
    const Type to = op->type;
    if (from.is_bool() || to.is_bool()) {
        unknown_operation(op);
    }
    if (from.is_float() && to.is_float()) {
        // A driver might take a rounding to float16, and the widening after it, for nothing.
        return to.bits() == 16 ? function.uncontracted_value(Op::OpFConvert, to, {operand})
                               : function.value(Op::OpFConvert, to, {operand});
    }
    if (from.is_float()) {
        return function.value(to.is_int() ? Op::OpConvertFToS : Op::OpConvertFToU, to, {operand});
    }
    if (to.is_float()) {
        return function.value(from.is_int() ? Op::OpConvertSToF : Op::OpConvertUToF, to, {operand});
    }
    if (from.bits() == to.bits()) {
        return function.bitcast(to, operand);
    }
    // A narrow type may have no use but in conversions, so the sign changes at the wider end.
    const bool widens = to.bits() > from.bits();
    const Type signed_as = widens ? from : to;
    const auto with_code = [&](Id value, Type type, Type wanted) {
        return type == wanted ? value : function.bitcast(wanted, value);
    };
    const Type source = from.with_code(signed_as.code()), result = to.with_code(signed_as.code());
    const Id converted = function.value(signed_as.is_int() ? Op::OpSConvert : Op::OpUConvert,
                                        result, {with_code(operand, from, source)});
    return with_code(converted, result, to);
}

Id print_shuffle(FunctionBuilder &function, const Shuffle *op, const Words &sources) {
    std::vector<ValueTable::Lane> lanes;
    for (int lane : op->indices) {
        size_t source = 0;
        while (lane >= op->vectors[source].type().lanes()) {
            lane -= op->vectors[source++].type().lanes();
        }
        lanes.push_back({sources[source], op->vectors[source].type().lanes(), lane});
    }
    return function.gather(op->type, std::move(lanes));
}

std::vector<ValueTable::Lane> repeated(Id vector, int vector_lanes, int lanes) {
    std::vector<ValueTable::Lane> result;
    result.reserve(lanes);
    for (int lane = 0; lane < lanes; lane++) {
        result.push_back({vector, vector_lanes, lane % vector_lanes});
    }
    return result;
}

Id print_multiply_high(FunctionBuilder &function, Type type, const Words &operands) {
    const Id half = function.module().type(type);
    const Id halves =
        function.value(type.is_int() ? Op::OpSMulExtended : Op::OpUMulExtended,
                       function.module().interned_type(Op::OpTypeStruct, {half, half}), operands);
    return function.value(Op::OpCompositeExtract, half, {halves, 1});
}

Id print_dot_product(FunctionBuilder &function, const Call *op, const Words &operands) {
    function.module().capabilities().require_dot_products();
    const bool first_is_signed = op->args[0].type().is_int();
    const bool mixed = first_is_signed != op->args[1].type().is_int();
    const Op instruction = mixed ? Op::OpSUDot : first_is_signed ? Op::OpSDot : Op::OpUDot;
    const size_t first = first_is_signed ? 0 : 1;  // OpSUDot takes the signed bytes first
    const Type sum = instruction == Op::OpUDot ? UInt(32) : op->type;
    const Id result = function.value(instruction, sum,
                                     {operands[first], operands[1 - first],
                                      word(spv::PackedVectorFormat::PackedVectorFormat4x8Bit)});
    return sum == op->type ? result : function.bitcast(op->type, result);
}

Id print_subgroup_operation(FunctionBuilder &function, const Call *op, const Words &operands) {
    ModuleBuilder &module = function.module();
    module.capabilities().require_subgroup_shuffles();
    const Id scope = module.uint_constant(word(spv::Scope::Subgroup));
    if (intrinsic_of(op) == Intrinsic::Exchange) {
        // All threads take part in each, so two with the same operands give the same.
        return function.value(Op::OpGroupNonUniformShuffle, op->type, join({scope}, operands));
    }
    if (intrinsic_of(op) == Intrinsic::SubgroupShuffle) {
        return function.effect(Op::OpGroupNonUniformShuffle, op->type, join({scope}, operands));
    }
    if (intrinsic_of(op) == Intrinsic::HoldsInThread) {
        const Id votes =
            function.effect(Op::OpGroupNonUniformBallot, UInt(32, 4), {scope, operands[0]});
        return function.value(Op::OpGroupNonUniformBallotBitExtract, Bool(),
                              {scope, votes, operands[1]});
    }
    const spv::BuiltIn input =
        intrinsic_of(op) == Intrinsic::SubgroupSize      ? spv::BuiltIn::SubgroupSize
        : intrinsic_of(op) == Intrinsic::SubgroupInBlock ? spv::BuiltIn::SubgroupId
                                                         : spv::BuiltIn::SubgroupLocalInvocationId;
    return function.value(Op::OpLoad, UInt(32), {module.input_variable(input, UInt(32))});
}

const std::map<Intrinsic, ByKind<Op>> subgroup_reductions = {
    {Intrinsic::SubgroupAdd,
     {Op::OpGroupNonUniformFAdd, Op::OpGroupNonUniformIAdd, Op::OpGroupNonUniformIAdd, {}}},
    {Intrinsic::SubgroupMin,
     {Op::OpGroupNonUniformFMin, Op::OpGroupNonUniformSMin, Op::OpGroupNonUniformUMin, {}}},
    {Intrinsic::SubgroupMax,
     {Op::OpGroupNonUniformFMax, Op::OpGroupNonUniformSMax, Op::OpGroupNonUniformUMax, {}}},
};

Id print_subgroup_arithmetic(FunctionBuilder &function, Intrinsic intrinsic, Type type,
                             const Words &operands) {
    function.module().capabilities().require_subgroup_arithmetic();
    const Id scope = function.module().uint_constant(word(spv::Scope::Subgroup));
    if (const auto reduction = look_up(subgroup_reductions, intrinsic, type)) {
        return function.effect(*reduction, type,
                               {scope, word(spv::GroupOperation::Reduce), operands[0]});
    }
    return function.effect(intrinsic == Intrinsic::SubgroupElect ? Op::OpGroupNonUniformElect
                                                                 : Op::OpGroupNonUniformAllEqual,
                           type, join({scope}, operands));
}

Id print_intrinsic(FunctionBuilder &function, Intrinsic intrinsic, const Call *op,
                   const Words &operands) {
    switch (intrinsic) {
    case Intrinsic::MultiplyHigh:
        return print_multiply_high(function, op->type, operands);
    case Intrinsic::DotProduct:
        return print_dot_product(function, op, operands);
    case Intrinsic::Negate:
        return function.value(Op::OpFNegate, op->type, operands);
    case Intrinsic::FusesMultiplyAdd:
        return function.module().specialization_flag(table::fused_multiply_add_id);
    case Intrinsic::DeviceConstant:
        return function.bitcast(op->type, function.module().specialization_constant(
                                              word(as_const_int(op->args[0]).value_or(0))));
    case Intrinsic::SubgroupAgrees:
    case Intrinsic::SubgroupAdd:
    case Intrinsic::SubgroupMin:
    case Intrinsic::SubgroupMax:
    case Intrinsic::SubgroupElect:
        return print_subgroup_arithmetic(function, intrinsic, op->type, operands);
    case Intrinsic::Exchange:
    case Intrinsic::SubgroupInBlock:
    case Intrinsic::SubgroupSize:
    case Intrinsic::ThreadInSubgroup:
    case Intrinsic::SubgroupShuffle:
    case Intrinsic::HoldsInThread:
        return print_subgroup_operation(function, op, operands);
    default:
        unknown_operation(op);
    }
}

Id print_call(FunctionBuilder &function, const Call *op, const Words &operands) {
    const Type type = op->type;
    if (const std::optional<Intrinsic> intrinsic = intrinsic_of(op)) {
        return print_intrinsic(function, *intrinsic, op, operands);
    }
    // Both searches give -1 where no bit is set.
    if (op->is_intrinsic(Call::count_leading_zeros)) {
        const Id highest = call_glsl(function, GLSLstd450FindUMsb, type, operands);
        return function.value(Op::OpISub, type, {constant_lanes_of(function, type, 31), highest});
    }
    if (op->is_intrinsic(Call::count_trailing_zeros)) {
        const Id lowest = call_glsl(function, GLSLstd450FindILsb, type, operands);
        return call_glsl(function, GLSLstd450UMin, type,
                         {lowest, constant_lanes_of(function, type, 32)});
    }
    if (op->args.empty()) {
        unknown_operation(op);
    }

    const std::optional<MathCall> math = MathCall::match(op);
    const std::string &name = math ? math->function : op->name;
    if (const auto instruction = look_up(call_instructions, name, op->args[0].type())) {
        return function.value(*instruction, type, operands);
    }
    if (type.is_float() && uncontracted_instructions.count(name) != 0) {
        return function.uncontracted_value(uncontracted_instructions.at(name), type, operands);
    }
    if (name == "fma") {
        // A driver might regroup a chain of them, and lose what each step cancels.
        return function.uncontracted_value(
            Op::OpExtInst, type,
            join({function.module().glsl_instructions(), word(GLSLstd450Fma)}, operands));
    }
    if (type.is_float() && float_functions.count(name) != 0) {
        return call_glsl(function, float_functions.at(name), type, operands);
    }
    unknown_operation(op);
}

}  // namespace

Id print_operation(FunctionBuilder &function, const Expr &e, const Words &operands) {
    ModuleBuilder &module = function.module();
    const std::vector<Expr> sources = operands_of(e);
    const auto *cast = e.as<Cast>();
    if ((cast || e.as<Reinterpret>()) && module.type(e.type()) == module.type(sources[0].type())) {
        return operands[0];
    }

    const auto require = cast && changes_only_width(cast) ? &Capabilities::require_conversion
                                                          : &Capabilities::require_arithmetic;
    (module.capabilities().*require)(e.type());
    for (const Expr &source : sources) {
        (module.capabilities().*require)(source.type());
    }

    switch (e.node_type()) {
    case IRNodeType::IntImm:
        return module.constant(e.type(), static_cast<uint64_t>(e.as<IntImm>()->value));
    case IRNodeType::UIntImm:
        return module.constant(e.type(), e.as<UIntImm>()->value);
    case IRNodeType::FloatImm:
        return module.constant(e.type(), bits_of(e.as<FloatImm>()));
    case IRNodeType::Cast:
        return print_cast(function, cast, operands[0]);
    case IRNodeType::Reinterpret:
        return function.bitcast(e.type(), operands[0]);
    case IRNodeType::Broadcast:
        return function.gather(e.type(),
                               repeated(operands[0], sources[0].type().lanes(), e.type().lanes()));
    case IRNodeType::Shuffle:
        return print_shuffle(function, e.as<Shuffle>(), operands);
    case IRNodeType::Call:
        return print_call(function, e.as<Call>(), operands);
    default:
        break;
    }
    if (!sources.empty()) {
        if (const auto instruction = look_up(node_instructions, e.node_type(), sources[0].type())) {
            return function.value(*instruction, e.type(), operands);
        }
        if (const auto name = look_up(node_functions, e.node_type(), e.type())) {
            return call_glsl(function, *name, e.type(), operands);
        }
    }
    unknown_operation(e);
}

}  // namespace lanewise::spirv
