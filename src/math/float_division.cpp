#include "math/float_division.h"

#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"

namespace lanewise {
namespace {

/// Below this, the last terms of a residual may be flushed to zero.
constexpr double smallest_repairable = 0x1p-78;

/// A step this much short never moves an estimate that was rounded correctly already.
constexpr double damping = 1 - 0x1p-21;

Expr is_fused(const Real &model) {
    return broadcast_to(make_intrinsic(Intrinsic::FusesMultiplyAdd, Bool(), {}),
                        model.type().lanes());
}

/// c - a * b, exactly. A driver drops whichever form its device does not need.
Real exact_residual(const Real &c, const Real &a, const Real &b) {
    return choose(is_fused(c), mad(-a, b, c), residual(c, a, b));
}

}  // namespace

Real quotient(const Real &a, const Real &b) {
    Real estimate = a / b;
    if (a.is_double()) {
        return estimate;
    }
    const Real repaired = mad(exact_residual(a, estimate, b), damping / b, estimate);
    // Only the unfused residual splits its factors, into parts that may be too small.
    const Real smallest = choose(
        is_fused(a), abs(a), Real(min(min(abs(a).expr(), abs(b).expr()), abs(estimate).expr())));
    return choose(smallest > smallest_repairable && abs(repaired) < infinity, repaired, estimate);
}

Real float_remainder(const Real &a, const Real &b, bool strict) {
    // The CPU multiplies by the reciprocal of a constant, which decides the result near multiples.
    const std::optional<double> constant = as_const_float(b.expr());
    const Real whole = floor(constant && *constant != 0 ? a * (1 / *constant) : quotient(a, b));
    return strict ? a - b * whole : mad(-b, whole, a);
}

Real square_root(const Real &x) {
    Real root = rough_sqrt(x);
    if (!x.is_double()) {
        const Real step =
            Real(MathCall{"fast_inverse_sqrt", 32}.make(x.type(), {x.expr()})) * (damping / 2);
        root = choose(x > smallest_repairable && x < 0x1p127,
                      mad(exact_residual(x, root, root), step, root), root);
    }
    return choose(x < 0.0, not_a_number, root);
}

}  // namespace lanewise
