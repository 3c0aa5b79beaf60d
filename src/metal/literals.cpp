#include "metal/literals.h"

#include "ir/errors.h"

#include <cmath>

namespace lanewise::metal {
namespace {

std::string scalar_name(Type type) {
    static const std::map<int, std::string> integers{
        {8, "char"}, {16, "short"}, {32, "int"}, {64, "long"}};
    if (type.is_bool()) {
        return "bool";
    }
    if (type.is_int_or_uint()) {
        return (type.is_uint() ? "u" : "") + integers.at(type.bits());
    }
    if (type != Float(16) && type != Float(32)) {
        internal_error("Metal has no {}", type);
    }
    return type.bits() == 16 ? "half" : "float";
}

std::string integer_literal(Type type, const std::string &digits) {
    if (type.bits() < 32) {
        return fmt::format("{}({})", type_name(type), digits);
    }
    const std::string text = digits + (type.is_uint() ? "u" : "") + (type.bits() == 64 ? "l" : "");
    return text[0] == '-' ? "(" + text + ")" : text;
}

std::string float_literal(const FloatImm *op) {
    if (op->type.bits() == 16) {
        return as_type(op->type, fmt::format("ushort({:#x})", float16_t(op->value).to_bits()));
    }
    const auto value = static_cast<float>(op->value);
    if (!std::isnormal(value) && value != 0) {
        return as_type(op->type, fmt::format("{:#x}u", reinterpret_bits<uint32_t>(value)));
    }
    std::string digits = fmt::to_string(value);
    digits += digits.find_first_of(".e") == std::string::npos ? ".0f" : "f";
    return std::signbit(value) ? "(" + digits + ")" : digits;
}

}  // namespace

std::string type_name(Type type) {
    return scalar_name(type.element_of()) + (type.is_vector() ? std::to_string(type.lanes()) : "");
}

std::string literal(const Expr &constant) {
    const Type type = constant.type();
    if (const auto *real = constant.as<FloatImm>()) {
        return float_literal(real);
    }
    if (const auto *natural = constant.as<UIntImm>()) {
        return type.is_bool() ? fmt::to_string(natural->value != 0)
                              : integer_literal(type, std::to_string(natural->value));
    }
    const int64_t value = constant.as<IntImm>()->value;
    // A minus sign is an operator, and the least value has no opposite.
    if (type.bits() >= 32 && type.is_min(value)) {
        return fmt::format("({} - 1)", integer_literal(type, std::to_string(value + 1)));
    }
    return integer_literal(type, std::to_string(value));
}

std::string as_type(Type type, const std::string &value) {
    return fmt::format("as_type<{}>({})", type_name(type), value);
}

}  // namespace lanewise::metal
