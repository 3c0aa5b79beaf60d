// The statements that the control passes look for and make.
#pragma once

#include "ir/intrinsics.h"
#include "ir/statements.h"

#include <functional>
#include <unordered_map>

namespace lanewise {

/// The statement that does nothing but call `op`.
Stmt make_statement(Intrinsic op, const std::vector<Expr> &args = {});
const Call *as_statement(const Stmt &s, Intrinsic op);

/// Whether `s` is a Trap, an Exit or a Return.
bool is_early_exit(const Stmt &s);

bool is_assert(const Stmt &s);

/// Whether `e` itself is a `require` or an `unreachable`.
bool is_check(const Expr &e);

/// Whether `e` itself is the call that `print` makes.
bool is_print(const Expr &e);

/// `condition`, in the lanes where `guard` holds. An undefined guard always holds.
Expr both(const Expr &guard, const Expr &condition);

/// The statements of `block`, with each run of barrier-free ones joined into one.
std::vector<Stmt> split_at_barriers(const Stmt &block, Contains &has_barrier);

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
