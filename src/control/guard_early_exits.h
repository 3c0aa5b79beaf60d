#pragma once

#include "control/control_statements.h"
#include "control/exit_log.h"
#include "ir/intrinsics.h"

#include <lanewise/passes.h>

namespace lanewise {

/// Removes each statement `op` from `s`, and guards what comes after it instead: by an else
/// branch where that is enough, and otherwise by `flag`. With `flag_is_read_later`, every thread
/// that exits clears the flag.
Stmt guard_early_exits(const Stmt &s, Intrinsic op, PrivateFlag &flag, bool flag_is_read_later);

/// Turns each Exit into a Return where that is clean, and into guards elsewhere.
///
/// Needs: checks_to_traps.
/// Guarantees: no Exit is left. Barriers may be under the new guards.
Stmt lower_exits(const Stmt &kernel, const ControlFeatures &features, ExitLog &log);

/// Turns each Return into guards, for code generators that have no return statement.
///
/// Guarantees: the threads that reach each barrier are the same as before.
Stmt remove_returns(const Stmt &kernel);

}  // namespace lanewise
