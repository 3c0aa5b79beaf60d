#pragma once

#include "repair/call_graph.h"
#include "repair/tree.h"

namespace lanewise::repairing {

using Trees = std::map<Id, FunctionTree>;

/// Finds what parked invocations have to run: the barriers, the branches and calls on the way to
/// them, and all that those are computed from. This is a backward slice, which follows variables by
/// liveness. It sets `is_shared`, `is_risky` and `writes` on the items of `trees`, and adds the
/// functions that parked invocations call.
///
/// Returns the results in the slice that come from memory or from other invocations. It is only
/// safe for a parked invocation to compute one if it is uniform, since then a running one computes
/// it too.
///
/// Needs: parked code marked; values kept in scope.
std::set<Id> find_steering(Editor &editor, Trees &trees, const CallGraph &calls);

}  // namespace lanewise::repairing
