#include "control/verify_control.h"

#include "control/early_exits.h"
#include "control/thread_body.h"
#include "ir/errors.h"
#include "ir/intrinsics.h"
#include "ir/statements.h"

namespace lanewise {

void verify_no_checks(const Stmt &kernel) {
    rewrite_thread_body(kernel, [&](const Stmt &body) {
        if (find_statement(body, is_assert).defined() || any_expression(body, is_check)) {
            internal_error("a check is left in a kernel:\n{}", kernel);
        }
        return body;
    });
}

void verify_uniform_barriers(const Stmt &kernel, const ControlFeatures &features) {
    const Uniformity uniformity(kernel, features);
    if (const std::optional<DivergentBarrier> found = find_divergent_barrier(kernel, uniformity)) {
        internal_error("only some threads may reach a barrier:\n{}", describe(*found));
    }
    rewrite_early_exits(
        kernel, uniformity, {}, [](const Stmt &s) { return as_statement(s, Intrinsic::Return); },
        [&](const Stmt &s, bool is_clean) {
            if (!is_clean) {
                internal_error("some threads may return before a barrier:\n{}", kernel);
            }
            return s;
        });
}

void verify_no_early_exits(const Stmt &kernel, const ControlFeatures &features) {
    if (any_expression(kernel, [&](const Expr &e) {
            return as_intrinsic(e, Intrinsic::Trap) || as_intrinsic(e, Intrinsic::Exit) ||
                   (!features.has_return && as_intrinsic(e, Intrinsic::Return));
        })) {
        internal_error("a trap, exit or return is left in a kernel:\n{}", kernel);
    }
}

}  // namespace lanewise
