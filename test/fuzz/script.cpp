#include "fuzz/script.h"

#include "ir/errors.h"

namespace lanewise::test {
namespace {

/// Whether `text` has an operator outside all brackets. Operators have spaces around them.
bool is_compound(const std::string &text) {
    int depth = 0;
    for (const char c : text) {
        depth += (c == '(' || c == '{') - (c == ')' || c == '}');
        if (depth == 0 && (c == ' ' || c == '-')) {
            return true;
        }
    }
    return false;
}

bool is_among(char c, std::string_view set) {
    return set.find(c) != std::string_view::npos;
}

}  // namespace

Written<int> written(int value) {
    return {value, std::to_string(value)};
}

Written<uint64_t> written(uint64_t value) {
    return {value, fmt::format("uint64_t{{{:#x}}}", value)};
}

Written<bool> written(bool value) {
    return {value, value ? "true" : "false"};
}

Written<std::string> written(const std::string &value) {
    return {value, '"' + value + '"'};
}

Written<Type> written(Type value) {
    static const std::map<halide_type_code_t, const char *> names{
        {Type::Int, "Int"}, {Type::UInt, "UInt"}, {Type::Float, "Float"}, {Type::BFloat, "BFloat"}};
    return {value, value.is_bool() ? "Bool()"
                                   : fmt::format("{}({})", names.at(value.code()), value.bits())};
}

Written<TailStrategy> written(TailStrategy value) {
    return {value, fmt::format("TailStrategy::{}", fmt::streamed(value))};
}

Written<MemoryType> written(MemoryType value) {
    return {value, fmt::format("MemoryType::{}", fmt::streamed(value))};
}

std::string fill_in(const std::string &code, const std::vector<std::string> &arguments) {
    const std::string padded = ", " + code + ",";
    std::string text;
    for (size_t i = 2; i + 1 < padded.size(); i++) {
        if (padded[i] != '_' || !is_among(padded[i + 1], "1234567")) {
            text += padded[i];
            continue;
        }
        const std::string &argument = arguments.at(padded[i + 1] - '1');
        const bool stands_alone = (is_among(padded[i - 1], "({") || is_among(padded[i - 2], ",")) &&
                                  is_among(padded[i + 2], ",)}");
        text += stands_alone || !is_compound(argument) ? argument : "(" + argument + ")";
        i++;
    }
    return text;
}

}  // namespace lanewise::test
