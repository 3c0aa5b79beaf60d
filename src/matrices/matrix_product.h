#pragma once

#include "ir/halide.h"

#include <set>

namespace lanewise {

/// Why a sum of products gets no cooperative matrices, in words.
struct Obstacle {
    std::string reason;
};

/// A Func that has the form
///
///     sums(vars) = initial;  sums(vars) += wide(factors[0]) * wide(factors[1])
///
/// where the factors are float16 or 8-bit integers, and the sums have 32 bits. Any such Func is a
/// matrix product: the variables that only one factor uses count its rows, those that only the
/// other uses count its columns, and the reduction's count the terms. A convolution is one too.
struct MatrixProduct {
    Function sums;
    Expr initial;
    std::array<Expr, 2> factors;

    /// Its expressions call only the Funcs that `is_stored` accepts. The others are inlined.
    ///
    /// Needs: `is_sum_of_products(sums)`. Throws an Obstacle.
    static MatrixProduct of(const Function &sums,
                            const std::function<bool(const Function &)> &is_stored);
};

/// Whether the one update of `func` adds a product to each element, of whatever types.
bool is_sum_of_products(const Function &func);

}  // namespace lanewise
