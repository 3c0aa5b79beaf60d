#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Lets a rewrite rule be plain C++ on Exprs, which uses any value any number of times. The rule
/// sees placeholders for its operands, and `finish` puts whatever it used twice into a let.
class Expansion {
public:
    /// What the rule uses in place of `operand`. Constants and variables stand for themselves.
    Expr placeholder(const Expr &operand);

    /// `result` with the operands in place, as a tree that computes each value once, with constants
    /// folded. Takes time in proportion to what the rule made, whatever the size of the operands.
    Expr finish(const Expr &result) const;

private:
    std::map<Expr, Expr, ExprCompare> operands_;
};

}  // namespace lanewise
