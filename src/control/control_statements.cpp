#include "control/control_statements.h"

#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/nodes.h"
#include "ir/statements.h"

#include <algorithm>

namespace lanewise {

Stmt make_statement(Intrinsic op, const std::vector<Expr> &args) {
    return Evaluate::make(make_intrinsic(op, Int(32), args));
}

const Call *as_statement(const Stmt &s, Intrinsic op) {
    const auto *evaluate = s.as<Evaluate>();
    return evaluate ? as_intrinsic(evaluate->value, op) : nullptr;
}

bool is_early_exit(const Stmt &s) {
    return as_statement(s, Intrinsic::Trap) || as_statement(s, Intrinsic::Exit) ||
           as_statement(s, Intrinsic::Return);
}

bool is_assert(const Stmt &s) {
    return s.as<AssertStmt>() != nullptr;
}

bool is_check(const Expr &e) {
    return Call::as_intrinsic(e, {Call::require, Call::unreachable}) != nullptr;
}

bool is_print(const Expr &e) {
    return e.as<Call>() && e.as<Call>()->name == "halide_print";
}

Expr both(const Expr &guard, const Expr &condition) {
    if (!guard.defined()) {
        return condition;
    }
    const int lanes = std::max(guard.type().lanes(), condition.type().lanes());
    return And::make(broadcast_to(guard, lanes), broadcast_to(condition, lanes));
}

std::vector<Stmt> split_at_barriers(const Stmt &block, Contains &has_barrier) {
    const std::vector<Stmt> statements = flatten(block);
    std::vector<Stmt> pieces;
    for (auto first = statements.begin(); first != statements.end();) {
        auto end = std::find_if(first, statements.end(), std::ref(has_barrier));
        end += end == first;
        pieces.push_back(sequence({first, end}));
        first = end;
    }
    return pieces;
}

Expr guard_value(const Expr &guard, const Expr &value) {
    if (!guard.defined() || !any_node(value, is_hazardous)) {
        return value;
    }
    return Call::make(value.type(), Call::if_then_else, {guard, value, make_zero(value.type())},
                      Call::PureIntrinsic);
}

Expr PrivateFlag::is_set() const {
    return make_load(name_, Int(32), 0) != 0;
}

Stmt PrivateFlag::clear() {
    used_ = true;
    return make_store(name_, 0, 0);
}

Stmt PrivateFlag::allocate(const Stmt &body) const {
    if (!used_) {
        return body;
    }
    return make_array(name_, Int(32), MemoryType::Register, 1,
                      Block::make({make_store(name_, 1, 0), body, Free::make(name_)}));
}

}  // namespace lanewise
