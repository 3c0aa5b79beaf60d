// The statements that the control passes look for and make.
#pragma once

#include "ir/intrinsics.h"

#include <functional>
#include <unordered_map>

namespace lanewise {

constexpr int shared_fence = CodeGen_GPU_Dev::MemoryFenceType::Shared;

Stmt make_barrier(const Expr &fences = shared_fence);
bool is_barrier(const Stmt &s);

/// The statement that does nothing but call `op`.
Stmt make_statement(Intrinsic op, const std::vector<Expr> &args = {});
const Call *as_statement(const Stmt &s, Intrinsic op);

/// Whether `s` is a Trap, an Exit or a Return.
bool is_departure(const Stmt &s);

bool is_assert(const Stmt &s);

/// Whether `e` itself is a `require` or an `unreachable`.
bool is_check(const Expr &e);

Expr load_word(Type type, const std::string &buffer, const Expr &index);
Stmt store_word(const std::string &buffer, const Expr &index, const Expr &value);

/// The statements of a Block in order, or `s` alone.
std::vector<Stmt> flatten(const Stmt &s);

/// A Block, or a no-op if there are no statements.
Stmt sequence(const std::vector<Stmt> &statements);

/// `s` with `rewrite` applied to the statements directly inside it, in order.
Stmt map_children(const Stmt &s, const std::function<Stmt(const Stmt &)> &rewrite);

/// The first statement in `s`, itself included, that `test` accepts. Undefined if there is none.
Stmt find_statement(const Stmt &s, const std::function<bool(const Stmt &)> &test);

/// Whether `test` holds for a node of any expression in `s`.
bool any_expression(const Stmt &s, const std::function<bool(const Expr &)> &test);

/// `condition`, in the lanes where `guard` holds. An undefined guard always holds.
Expr both(const Expr &guard, const Expr &condition);

/// Tells whether a statement is, or holds, one of some kind. It looks at each node once.
class Contains {
public:
    explicit Contains(std::function<bool(const Stmt &)> test) : test_(std::move(test)) {}

    bool operator()(const Stmt &s);

private:
    std::function<bool(const Stmt &)> test_;
    // Holding each statement keeps its address from being reused.
    std::unordered_map<const IRNode *, std::pair<Stmt, bool>> known_;
};

/// The statements of `block`, with each run of barrier-free ones joined into one.
std::vector<Stmt> split_at_barriers(const Stmt &block, Contains &has_barrier);

/// Whether only a thread that was meant to evaluate the node `e` may do so. Plain arithmetic is
/// harmless on any operands.
bool is_hazardous(const Expr &e);

/// `value`, with its hazardous nodes evaluated only where `guard` holds. An undefined guard
/// always holds.
Expr guard_value(const Expr &guard, const Expr &value);

/// A thread's own flag, which is set until the thread clears it.
class PrivateFlag {
public:
    explicit PrivateFlag(std::string name) : name_(std::move(name)) {}

    Expr is_set() const;
    Stmt clear();

    /// Allocates the flag around `body`, if anything clears it.
    Stmt allocate(const Stmt &body) const;

private:
    std::string name_;
    bool used_ = false;
};

}  // namespace lanewise
