#include "metal/operations.h"

#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "metal/literals.h"

#include <fmt/ranges.h>

namespace lanewise::metal {
namespace {

using Operands = std::vector<std::string>;

[[noreturn]] void unknown_operation(const Expr &e) {
    internal_error("the Metal printer can't print this {}: {}", e.type(), e);
}

const std::map<IRNodeType, std::string> node_operators = {
    {IRNodeType::Add, "+"}, {IRNodeType::Sub, "-"}, {IRNodeType::Mul, "*"},  {IRNodeType::Div, "/"},
    {IRNodeType::EQ, "=="}, {IRNodeType::NE, "!="}, {IRNodeType::LT, "<"},   {IRNodeType::LE, "<="},
    {IRNodeType::GT, ">"},  {IRNodeType::GE, ">="}, {IRNodeType::And, "&&"}, {IRNodeType::Or, "||"},
};

// Calls go by Halide's names, less any suffix for the float type.
const std::map<std::string, std::string> call_operators = {
    {"bitwise_and", "&"},  {"bitwise_or", "|"},        {"bitwise_xor", "^"},
    {"shift_left", "<<"},  {"div_round_to_zero", "/"}, {"mod_round_to_zero", "%"},
    {"shift_right", ">>"},
};

const std::map<std::string, std::string> renamed_functions = {
    {"abs", "fabs"},
    {"count_leading_zeros", "clz"},
    {"count_trailing_zeros", "ctz"},
    {"fast_inverse_sqrt", "fast::rsqrt"},
    {"round", "rint"},
};

const std::set<std::string> functions = {
    "acos",  "acosh", "asin", "asinh",    "atan", "atan2", "atanh", "ceil", "cos", "cosh", "exp",
    "floor", "fma",   "log",  "popcount", "pow",  "sin",   "sinh",  "sqrt", "tan", "tanh", "trunc"};

const std::map<Intrinsic, std::string> intrinsic_functions = {
    {Intrinsic::MultiplyHigh, "mulhi"},          {Intrinsic::SubgroupAdd, "simd_sum"},
    {Intrinsic::SubgroupMin, "simd_min"},        {Intrinsic::SubgroupMax, "simd_max"},
    {Intrinsic::SubgroupElect, "simd_is_first"},
};

std::string call(const std::string &function, const Operands &operands) {
    return fmt::format("{}({})", function, fmt::join(operands, ", "));
}

/// C++ promotes a narrow scalar, so the result of an operator on one has to be converted back.
std::string unpromoted(Type type, const std::string &text) {
    return type.is_scalar() && type.is_int_or_uint() && type.bits() < 32 && !type.is_bool()
               ? call(type_name(type), {text})
               : text;
}

std::string print_operator(Type type, const std::string &symbol, const Operands &operands) {
    // Signed overflow is undefined in Metal, and the passes count on it wrapping.
    if (type.is_int() && type.bits() >= 32 &&
        (symbol == "+" || symbol == "-" || symbol == "*" || symbol == "<<")) {
        const Type bits = type.with_code(Type::UInt);
        return as_type(type,
                       fmt::format("{} {} {}", as_type(bits, operands[0]), symbol,
                                   symbol == "<<" ? operands[1] : as_type(bits, operands[1])));
    }
    return unpromoted(type, fmt::format("{} {} {}", operands[0], symbol, operands[1]));
}

std::string print_select(const Select *op, const Operands &operands) {
    if (op->condition.type().is_scalar()) {
        return fmt::format("{} ? {} : {}", operands[0], operands[1], operands[2]);
    }
    if (op->type.is_bool()) {
        return fmt::format("({0} && {1}) || (!{0} && {2})", operands[0], operands[1], operands[2]);
    }
    return call("select", {operands[2], operands[1], operands[0]});
}

std::string component(const std::string &vector, int lanes, int lane) {
    return lanes == 1 ? vector : fmt::format("{}.{}", vector, "xyzw"[lane]);
}

std::string vector_of(Type type, const Operands &components) {
    return type.is_scalar() ? components[0] : call(type_name(type), components);
}

std::string print_shuffle(const Shuffle *op, const Operands &sources) {
    Operands components;
    for (int lane : op->indices) {
        size_t source = 0;
        while (lane >= op->vectors[source].type().lanes()) {
            lane -= op->vectors[source++].type().lanes();
        }
        components.push_back(component(sources[source], op->vectors[source].type().lanes(), lane));
    }
    return vector_of(op->type, components);
}

std::string print_broadcast(const Broadcast *op, const std::string &value) {
    const int lanes = op->value.type().lanes();
    Operands components(lanes == 1 ? 1 : op->type.lanes());
    for (size_t lane = 0; lane < components.size(); lane++) {
        components[lane] = component(value, lanes, static_cast<int>(lane) % lanes);
    }
    return vector_of(op->type, components);
}

std::string print_intrinsic(Intrinsic intrinsic, const Call *op, const Operands &operands) {
    switch (intrinsic) {
    case Intrinsic::Negate:
        return "-" + operands[0];
    case Intrinsic::FusesMultiplyAdd:
        return "true";
    case Intrinsic::Exchange:
    case Intrinsic::SubgroupShuffle:
        return call("simd_shuffle", {operands[0], call("ushort", {operands[1]})});
    case Intrinsic::SubgroupAgrees:
        return fmt::format("simd_all({0} == simd_broadcast_first({0}))", operands[0]);
    default:
        break;
    }
    const auto function = intrinsic_functions.find(intrinsic);
    if (function == intrinsic_functions.end()) {
        unknown_operation(op);
    }
    return call(function->second, operands);
}

std::string print_call(const Call *op, const Operands &operands) {
    if (const std::optional<Intrinsic> intrinsic = intrinsic_of(op)) {
        return print_intrinsic(*intrinsic, op, operands);
    }
    if (op->is_intrinsic(Call::bitwise_not)) {
        return unpromoted(op->type, "~" + operands[0]);
    }
    const std::optional<MathCall> math = MathCall::match(op);
    const std::string &name = math ? math->function : op->name;
    if (const auto symbol = call_operators.find(name); symbol != call_operators.end()) {
        return print_operator(op->type, symbol->second, operands);
    }
    if (const auto renamed = renamed_functions.find(name); renamed != renamed_functions.end()) {
        return call(renamed->second, operands);
    }
    if (functions.count(name) == 0) {
        unknown_operation(op);
    }
    return call(name, operands);
}

}  // namespace

std::string print_operation(const Expr &e, const Operands &operands) {
    switch (e.node_type()) {
    case IRNodeType::Cast:
        return call(type_name(e.type()), operands);
    case IRNodeType::Reinterpret:
        return as_type(e.type(), operands[0]);
    case IRNodeType::Not:
        return "!" + operands[0];
    case IRNodeType::Min:
        return call("min", operands);
    case IRNodeType::Max:
        return call("max", operands);
    case IRNodeType::Select:
        return print_select(e.as<Select>(), operands);
    case IRNodeType::Broadcast:
        return print_broadcast(e.as<Broadcast>(), operands[0]);
    case IRNodeType::Shuffle:
        return print_shuffle(e.as<Shuffle>(), operands);
    case IRNodeType::Call:
        return print_call(e.as<Call>(), operands);
    default:
        break;
    }
    const auto symbol = node_operators.find(e.node_type());
    if (symbol == node_operators.end()) {
        unknown_operation(e);
    }
    return print_operator(e.type(), symbol->second, operands);
}

}  // namespace lanewise::metal
