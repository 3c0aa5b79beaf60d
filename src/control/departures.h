#pragma once

#include "control/statements.h"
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
/// A departure is clean, so that a plain return will do, if no barrier can follow it, even by a
/// back edge, or if the whole workgroup takes it together. One that isn't leaves idle threads.
Stmt rewrite_departures(const Stmt &s, const Uniformity &uniformity, Surroundings surroundings,
                        const std::function<bool(const Stmt &)> &is_wanted,
                        const std::function<Stmt(const Stmt &, bool is_clean)> &rewrite);

}  // namespace lanewise
