#pragma once

#include "ir/halide.h"

#include <functional>
#include <unordered_map>

namespace lanewise::metal {

/// The statements of one function. Each value gets a statement and a numbered name, so no name of
/// a user's can reach the source, and no compiler can contract two operations of one expression.
class SourceWriter {
public:
    const std::string &text() const { return text_; }

    std::string fresh_name() { return "v" + std::to_string(names_++); }

    void line(const std::string &statement);

    /// Writes `header`, and then what `body` writes between braces.
    void block(const std::string &header, const std::function<void()> &body);

    /// Evaluates `expression` here, and gives the name of the result.
    std::string effect(Type type, const std::string &expression);

    /// The same for an expression that always gives the same, unless it already has a name.
    std::string value(Type type, const std::string &expression);

private:
    std::string text_;
    int names_ = 0;
    int depth_ = 1;
    std::unordered_map<std::string, std::string> values_;
    std::vector<std::string> in_scope_;  // the keys of `values_`, oldest first
};

}  // namespace lanewise::metal
