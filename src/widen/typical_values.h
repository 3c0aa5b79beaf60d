#pragma once

#include "ir/halide.h"

#include <optional>

namespace lanewise {

/// Guesses the host's integers for a call with large images that start at zero. A guess may only
/// decide what is worth making fast.
class TypicalValues {
public:
    explicit TypicalValues(const Scope<Expr> &host_lets) : host_lets_(host_lets) {}

    /// Empty if `e` depends on a parameter, or on a loop of the host's.
    std::optional<int64_t> of(const Expr &e);

private:
    Expr with_guesses(const Expr &e);
    Expr guess_for(const Variable *variable);

    const Scope<Expr> &host_lets_;
    std::map<std::string, Expr> guesses_;
};

}  // namespace lanewise
