#pragma once

#include "ir/halide.h"

#include <optional>

namespace lanewise {

/// A value for each of several neighbouring threads, as a repeating pattern: thread `i` has
///
///     bases[i % period] + step * (i / period)
///
/// `x` itself has one base and a step of 1. `x / 2` has the bases `x / 2` and `(x + 1) / 2`, and a
/// step of 1 too, so an upsampled load is two dense ones, interleaved. `x % 2` has a step of zero.
///
/// A base is a vector where the threads have vectors. The step is an int32 scalar. Unless it is
/// zero, the bases are int32.
struct LanePattern {
    std::vector<Expr> bases;
    Expr step = 0;

    int period() const { return static_cast<int>(bases.size()); }
    bool is_uniform() const { return period() == 1 && is_const_zero(step); }

    /// The same values, with a multiple of the period.
    LanePattern with_period(int longer) const;

    /// The values of the threads `phase`, `phase + period` and so on, of `threads` in all.
    Expr phase_values(int phase, int threads) const;

    /// The values of all `threads`, one thread's lanes after another's.
    Expr values(int threads) const;

    /// The pattern of the operation `e` on these operands. Empty if there is none with a period
    /// that divides `threads`.
    static std::optional<LanePattern> of_operation(const Expr &e, std::vector<LanePattern> operands,
                                                   int threads);
};

/// The inverse of `phase_values`, for a value that has `lanes` lanes in each thread.
Expr interleave_phases(const std::vector<Expr> &phases, int lanes);

}  // namespace lanewise
