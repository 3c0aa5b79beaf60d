#pragma once

#include "ir/intrinsics.h"

namespace lanewise {

/// A statement that adds to one element atomically, or takes its minimum or maximum with a value.
struct AtomicUpdate {
    Intrinsic op;
    std::string buffer;
    Expr index;
    Expr operand;

    Stmt make() const;
    static std::optional<AtomicUpdate> match(const Stmt &s);

    /// What an element that holds `old` becomes.
    Expr applied_to(const Expr &old) const;

    /// The operand that changes nothing.
    Expr identity() const;
};

}  // namespace lanewise
