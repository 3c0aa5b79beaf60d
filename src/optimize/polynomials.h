#pragma once

#include "ir/halide.h"

namespace lanewise {

/// A sum of products of unknowns, modulo 2^32: each sorted product, with its nonzero coefficient.
using Polynomial = std::map<std::vector<int>, uint32_t>;

Polynomial with_constant_added(Polynomial polynomial, int constant);

/// Multiplies indices out, so that `(y + 1) * stride` and `y * stride + stride` compare equal.
/// Equal polynomials mean equal values. What is not a sum or a product, or would have too many
/// terms, becomes a new unknown.
class Polynomials {
public:
    Polynomial of(const Expr &e);
    Polynomial unknown();

    /// The caller binds each variable here as it comes into scope. Any other is taken for free.
    Scope<Polynomial> variables;

private:
    Polynomial expand(const Expr &e);

    std::map<std::string, Polynomial> free_variables_;
    int unknowns_ = 0;
};

}  // namespace lanewise
