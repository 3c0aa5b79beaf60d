#pragma once

#include "control/control_statements.h"
#include "control/uniformity.h"

namespace lanewise {

/// Where a statement stands in its kernel.
struct Surroundings {
    bool barrier_follows = false;
    /// Whether some threads may have stopped working, and still have barriers to go through.
    bool has_idle_threads = false;
};

/// Replaces each statement that `is_wanted` accepts, a Trap, Exit or Return, by `rewrite` of it.
///
/// A barrier waits for every thread of the workgroup, so a thread that returns ahead of one would
/// hang the rest. An early exit is therefore clean, meaning that a plain return will do, only if no
/// barrier can follow it or if the whole workgroup takes it together:
///
///     if (block == 0) exit        clean: all threads of the workgroup agree
///     if (thread == 0) exit       not clean: the others are about to wait for this thread
///     barrier
///     if (thread == 1) exit       clean: no barrier follows
///
/// The walk carries two facts. Whether a barrier follows comes from the rest of each enclosing
/// block, and from the next turn of each enclosing loop. Whether there are idle threads comes from
/// the exits before: a thread that could not return still walks to the next barrier, and would not
/// take part in a later exit that looks unanimous.
Stmt rewrite_early_exits(const Stmt &s, const Uniformity &uniformity, Surroundings surroundings,
                         const std::function<bool(const Stmt &)> &is_wanted,
                         const std::function<Stmt(const Stmt &, bool is_clean)> &rewrite);

}  // namespace lanewise
