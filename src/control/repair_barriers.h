#pragma once

#include "control/exit_log.h"

#include <lanewise/passes.h>

namespace lanewise {

/// Takes barriers out from under the branches and loops that part a workgroup's threads.
///
/// A branch is cut at each barrier, its then case first. A loop runs as often as the thread that
/// needs it most, which is found by a vote or, where a barrier can't depend on memory, by interval
/// arithmetic. The work between the barriers, and every load, keeps its guards.
///
///     if (t < n) {                      if (t < n) shared[t] = in[t]
///         shared[t] = in[t]     =>      barrier
///         barrier                       if (t < n) out[t] = shared[0]
///         out[t] = shared[0]
///     }
///
/// Needs: sink_into_threads, and no Exit.
/// Guarantees: all that steers a barrier is uniform.
/// Rejects: a loop whose trip count can't be found in either way.
Stmt repair_barriers(const Stmt &kernel, const ControlFeatures &features, ExitLog &log);

/// Whether `repair_barriers` would change `kernel`.
///
/// Rejects: a barrier inside an expression or an Atomic.
bool has_divergent_barriers(const Stmt &kernel, const ControlFeatures &features);

}  // namespace lanewise
