#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Bounds on the result of the operation `e`, given bounds on its operands. They are those of exact
/// arithmetic: where they don't fit the type of `e`, it may wrap, and they say nothing.
ConstantInterval range_of_operation(const Expr &e, const std::vector<ConstantInterval> &operands);

/// Constant bounds on integer expressions, from the lets and loops around them. Arithmetic is taken
/// to wrap. Unlike Halide's constant_integer_bounds, a query sees through ramps, selects and masks,
/// and takes constant time, because it looks only at the top of an expression.
class Ranges {
public:
    ConstantInterval of(const Expr &e) const;

    /// The range of the variable of `loop`.
    ConstantInterval of(const For *loop) const;

    Scope<ConstantInterval> &variables() { return variables_; }

private:
    ConstantInterval typed(const Expr &e, int &budget) const;
    ConstantInterval exact(const Expr &e, int &budget) const;

    Scope<ConstantInterval> variables_;
};

}  // namespace lanewise
