#pragma once

#include "ir/halide.h"

namespace lanewise {

/// What can make a value differ from one evaluation to another within a block.
struct Variation {
    bool by_lane = false;  ///< It may differ between threads whose ids differ only in x.
    bool in_time = false;  ///< It may change while one thread runs.
};

/// An index as a constant plus constant multiples of unknowns.
struct LinearForm {
    struct Term {
        Expr unknown;
        int64_t coefficient;
        ConstantInterval range;  ///< Of the unknown.
        Variation variation;
    };

    std::vector<Term> terms;  ///< Each unknown once, with a coefficient that is not zero.
    int64_t constant = 0;

    ConstantInterval range() const;
    Expr expr() const;

    bool varies_by_lane() const;
    int64_t coefficient_of(const Expr &unknown) const;

    /// The terms that `is_wanted` accepts, without the constant.
    LinearForm part(const std::function<bool(const Term &)> &is_wanted) const;

    bool is_zero() const { return terms.empty() && constant == 0; }
};

LinearForm operator+(LinearForm a, const LinearForm &b);
LinearForm operator*(LinearForm a, int64_t factor);

inline LinearForm operator-(const LinearForm &a, const LinearForm &b) {
    return a + b * -1;
}

/// `quotient * divisor + remainder` is the dividend.
struct LinearDivision {
    LinearForm quotient, remainder;
};

/// Divides each coefficient, and then the constant so that the least remainder is below `divisor`
/// and not negative. With `i` below 4, `i + 16 * j + 34` divided by 16 is `j + 2`, remainder `i +
/// 2`. The result is Euclid's only if the largest remainder is below `divisor` too.
LinearDivision divide(const LinearForm &dividend, int64_t divisor);

/// An index whose lanes are `lanes`: a Ramp if they are evenly spaced.
Expr index_of_lanes(const std::vector<LinearForm> &lanes);

}  // namespace lanewise
