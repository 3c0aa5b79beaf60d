#pragma once

#include "ir/bindings.h"

#include <functional>
#include <unordered_map>
#include <variant>

namespace lanewise {

// Searching and assembling statements. No search here recurses, so any kernel is safe to search.

/// The statements directly inside `s`, in order.
std::vector<Stmt> children_of(const Stmt &s);

/// The expressions that belong to `s` itself, and not to the statements inside it.
std::vector<Expr> expressions_of(const Stmt &s);

/// The first statement in `s`, itself included, that `test` accepts. Undefined if there is none.
Stmt find_statement(const Stmt &s, const std::function<bool(const Stmt &)> &test);

/// Calls `visit` on `s` and on each statement in it, in the order of the program's text.
void for_each_statement(const Stmt &s, const std::function<void(const Stmt &)> &visit);

/// Whether `s` is, or holds, a statement of the type `Node`.
template <typename Node>
bool has_statement(const Stmt &s) {
    return find_statement(s, [](const Stmt &node) { return node.as<Node>() != nullptr; }).defined();
}

/// Whether `test` holds for a node of any expression in `s`.
bool any_expression(const Stmt &s, const std::function<bool(const Expr &)> &test);

/// Calls `visit` on each node of each expression in `s`.
void for_each_expression(const Stmt &s, const std::function<void(const Expr &)> &visit);

/// Tells whether a statement is, or holds, one of some kind. It remembers its answers, so that a
/// rewrite can ask at every level and still take linear time.
class Contains {
public:
    explicit Contains(std::function<bool(const Stmt &)> test) : test_(std::move(test)) {}
    bool operator()(const Stmt &s);

private:
    std::function<bool(const Stmt &)> test_;
    // Holding each statement keeps its address from being reused.
    std::unordered_map<const IRNode *, std::pair<Stmt, bool>> known_;
};

/// The statements of a Block in order, or `s` alone.
std::vector<Stmt> flatten(const Stmt &s);

/// A Block, or a no-op if there are no statements.
Stmt sequence(const std::vector<Stmt> &statements);

/// A step of straight-line code: a let that holds for all later steps, or a statement.
using Step = std::variant<Bindings::Binding, Stmt>;

/// The lets and blocks at the top of `s`, as one list. A let comes to hold for the steps after its
/// own body too, so no let in `s` may hide another variable.
std::vector<Step> steps_of(const Stmt &s);

/// The statement that takes `steps` in order. The last must be a statement.
Stmt assemble(const std::vector<Step> &steps);

}  // namespace lanewise
