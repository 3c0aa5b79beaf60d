#pragma once

#include "ir/halide.h"

namespace lanewise {

/// The direct subexpressions of `e`, in the order of evaluation.
std::vector<Expr> operands_of(const Expr &e);

/// Whether each lane of `e` is computed from the same lane of its operands and nothing else:
/// arithmetic, comparisons, casts, Select and calls. A scalar operand serves every lane.
bool is_elementwise(const Expr &e);

/// The elementwise operation `e` on other operands, with a result of `lanes` lanes.
Expr with_operands(const Expr &e, const std::vector<Expr> &operands, int lanes);

/// `e` if it already has `lanes` lanes, or else a Broadcast of the scalar `e`.
Expr broadcast_to(const Expr &e, int lanes);

/// The scalar that `e` broadcasts, or else `e`.
Expr without_broadcast(const Expr &e);

/// Halide's lazy choice: only the value that is taken is evaluated.
Expr if_then_else(const Expr &condition, const Expr &then_value, const Expr &else_value);

/// One lane of `e`. Unlike Halide's extract_lane, it neither simplifies nor looks inside `e`.
Expr lane_of(const Expr &e, int lane);

/// `count` consecutive lanes of `e`.
inline Expr lanes_from(const Expr &e, int first, int count) {
    return Shuffle::make_slice(e, first, 1, count);
}

/// The lanes of `parts`, one part after another.
Expr concat(const std::vector<Expr> &parts);

inline bool is_load(const Expr &e) {
    return e.as<Load>() != nullptr;
}

/// Whether any node of `e` satisfies `test`.
bool any_node(const Expr &e, const std::function<bool(const Expr &)> &test);

/// Calls `visit` once on each node of `e`.
void for_each_node(const Expr &e, const std::function<void(const Expr &)> &visit);

}  // namespace lanewise
