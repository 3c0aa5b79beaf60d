#pragma once

#include "control/exit_log.h"

#include <lanewise/passes.h>

namespace lanewise {

/// Makes each Trap record its failure and end the workgroup's work.
///
/// Where that is clean, the thread returns. Elsewhere it clears its `alive` flag, which guards all
/// that it does up to the next barrier, and votes to leave. At that barrier the whole workgroup
/// returns, since a neighbour might index memory with what the failed thread never stored.
///
///     if (bad) trap                     if (bad) { record the failure; leave = 1; alive = 0 }
///     shared[t] = value         =>      if (alive) shared[t] = value
///     barrier                           barrier
///                                       let vote = leave
///                                       barrier
///                                       if (vote) return
///
/// Needs: repair_barriers.
/// Guarantees: no Trap is left, and a barrier follows only a Return that all threads take.
Stmt lower_traps(const Stmt &kernel, const ControlFeatures &features, ExitLog &log);

}  // namespace lanewise
