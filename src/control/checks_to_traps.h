#pragma once

#include "control/status.h"

namespace lanewise {

/// Turns each AssertStmt, `require` and `unreachable` into a Trap under a branch, and adds it to
/// `table`. Unless it `keeps_checks`, it drops them. Each `print` becomes a Print for each lane in
/// the same way. With a null table, it drops both kinds.
///
/// A check inside an expression has to become a statement, so that the code after it can be
/// skipped. `out[t] = table[require(i < n, i, "bad index", i)]` becomes
///
///     if (!(i < n)) trap(the check's number, i)
///     out[t] = table[i]
///
/// The text of the message stays in `table`, on the host.
///
/// Needs: sink_into_threads.
/// Guarantees: each Trap and Exit is a statement and a node of its own, outside any Atomic, and
/// comes before all that its check guards. A check runs where the CPU runs it: in both arms of a
/// Select, but only in the active lanes of an `if_then_else`. A Return becomes an Exit.
/// Rejects: a check on the element that an atomic update is changing.
Stmt checks_to_traps(const Stmt &kernel, CheckTable *table, bool keeps_checks = true);

/// Whether `kernel` has an assert, a `require`, an `unreachable` or an exit.
bool has_checks_or_exits(const Stmt &kernel);

}  // namespace lanewise
