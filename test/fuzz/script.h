// Runs C++ and writes it down in one step, so that a printed case can't differ from the one run.
#pragma once

#include "ir/halide.h"

#include <string>
#include <vector>

namespace lanewise::test {

/// A value, and C++ that makes it.
template <typename T>
struct Written {
    T value;
    std::string text;
};

using Term = Written<Expr>;

Written<int> written(int value);
Written<uint64_t> written(uint64_t value);
Written<bool> written(bool value);
Written<std::string> written(const std::string &value);
Written<Type> written(Type value);
Written<TailStrategy> written(TailStrategy value);
Written<MemoryType> written(MemoryType value);

template <typename T>
Written<T> written(const Written<T> &value) {
    return value;
}

/// A vector of `items`, whose C++ type is called `type`.
template <typename T>
Written<std::vector<T>> list_of(const std::string &type, const std::vector<Written<T>> &items) {
    Written<std::vector<T>> list{{}, "std::vector<" + type + ">{"};
    for (const Written<T> &item : items) {
        list.text += (list.value.empty() ? "" : ", ") + item.text;
        list.value.push_back(item.value);
    }
    list.text += "}";
    return list;
}

/// `code` with _1, _2 and so on replaced by `arguments`, in parentheses where they need them.
std::string fill_in(const std::string &code, const std::vector<std::string> &arguments);

constexpr size_t placeholder_count = 7;

template <typename Function, typename... Values>
auto call_padded(const Function &function, Values &...values) {
    if constexpr (sizeof...(values) == placeholder_count) {
        return function(values...);
    } else {
        int unused = 0;
        return call_padded(function, values..., unused);
    }
}

template <typename Function, typename... Values>
auto evaluate(const char *code, const Function &function, Written<Values>... arguments) {
    auto value = call_padded(function, arguments.value...);
    return Written<decltype(value)>{std::move(value), fill_in(code, {arguments.text...})};
}

template <typename Function, typename... Arguments>
auto write_call(const char *code, const Function &function, const Arguments &...arguments) {
    return evaluate(code, function, written(arguments)...);
}

#define LANEWISE_WITH_PLACEHOLDERS                                                                 \
    []([[maybe_unused]] auto &_1, [[maybe_unused]] auto &_2, [[maybe_unused]] auto &_3,            \
       [[maybe_unused]] auto &_4, [[maybe_unused]] auto &_5, [[maybe_unused]] auto &_6,            \
       [[maybe_unused]] auto &_7)

/// The value and the text of `code`, in which _1 to _7 stand for the other arguments.
#define CODE(code, ...)                                                                            \
    write_call(                                                                                    \
        #code, LANEWISE_WITH_PLACEHOLDERS { return code; }, __VA_ARGS__)

/// The same for an expression that converts to an Expr.
#define TERM(code, ...)                                                                            \
    write_call(                                                                                    \
        #code, LANEWISE_WITH_PLACEHOLDERS { return Expr(code); }, __VA_ARGS__)

/// Runs the statement `code`, and adds it to `script`.
#define RUN(script, code, ...)                                                                     \
    (script).add(write_call(                                                                       \
                     #code, LANEWISE_WITH_PLACEHOLDERS { return (code), 0; }, __VA_ARGS__)         \
                     .text +                                                                       \
                 ";")

class Script {
public:
    /// Binds `value` to a variable.
    template <typename T>
    Written<T> declare(const std::string &name, const Written<T> &value) {
        add("auto " + name + " = " + value.text + ";");
        return {value.value, name};
    }

    /// `prefix` and a number that no other name has.
    std::string fresh(const std::string &prefix) { return prefix + std::to_string(names_++); }

    void add(const std::string &line) { text_ += line + "\n"; }
    const std::string &text() const { return text_; }

private:
    std::string text_;
    int names_ = 0;
};

}  // namespace lanewise::test
