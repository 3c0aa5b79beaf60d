#pragma once

#include "repair/call_graph.h"
#include "repair/tree.h"

namespace lanewise::repairing {

using Trees = std::map<Id, FunctionTree>;

/// What parked invocations run is only safe if a running invocation does the same. So whatever
/// could fault or go on for ever has to be uniform, and the audit of the result has to confirm
/// that.
struct SteeringPremises {
    /// Loads, divisions, addresses and subgroup operations.
    std::set<Id> uniform_results;

    /// By their offsets in the original.
    std::set<uint32_t> uniform_branches;

    /// The results of the calls that parked invocations make.
    std::set<Id> shared_calls;
};

/// Finds what parked invocations have to run: the barriers, the branches and calls on the way to
/// them, and all that those are computed from. This is a backward slice, which follows variables by
/// liveness. It sets `is_shared`, `is_risky` and `writes` on the items of `trees`, and adds the
/// functions that parked invocations call.
///
/// Needs: parked code marked; values kept in scope.
SteeringPremises find_steering(Editor &editor, Trees &trees, const CallGraph &calls);

}  // namespace lanewise::repairing
