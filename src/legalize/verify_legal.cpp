#include "legalize/verify_legal.h"

#include "ir/bindings.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/statements.h"

#include <algorithm>

namespace lanewise {
namespace {

void expect_legal(bool holds, const Expr &e, const char *otherwise) {
    if (!holds) {
        internal_error("after legalization, {} {}", e, otherwise);
    }
}

void expect_no_shuffle(const Expr &e) {
    expect_legal(!e.as<Shuffle>(), e, "is not the value of a let");
}

void verify_legal_node(const Expr &e, const LaneLimits &limits) {
    const std::vector<Expr> operands = operands_of(e);
    expect_legal(limits.allows(e.type().lanes()), e, "has too many lanes");
    expect_legal(!e.as<VectorReduce>(), e, "is still a reduction");
    if (e.as<Ramp>() || e.as<Broadcast>()) {
        expect_legal(operands[0].type().is_scalar(), e, "is nested");
    } else if (e.as<Shuffle>()) {
        expect_legal(std::all_of(operands.begin(), operands.end(), is_trivial), e,
                     "has a source that is not bound");
    } else if (Call::as_intrinsic(e, {Call::if_then_else})) {
        expect_legal(operands[0].type().is_scalar(), e, "has a condition for each lane");
    }
    std::for_each(operands.begin() + (e.as<Let>() ? 1 : 0), operands.end(), expect_no_shuffle);
}

}  // namespace

void verify_legal(const Stmt &kernel, const LaneLimits &limits) {
    for_each_statement(kernel, [&](const Stmt &s) {
        for (const Expr &e : expressions_of(s)) {
            if (!s.as<LetStmt>()) {
                expect_no_shuffle(e);
            }
            for_each_node(e, [&](const Expr &node) { verify_legal_node(node, limits); });
        }
    });
}

}  // namespace lanewise
