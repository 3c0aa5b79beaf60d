#pragma once

#include "audit/specialize.h"

#include <functional>

namespace lanewise::auditing {

Graph live_successors(const Specialization &specialization);

/// The control flow that is left in a specialization.
struct Flow {
    explicit Flow(const Specialization &specialization);

    Graph successors;

    /// The live edges, and one from each header to its merge block, or from an endless loop to the
    /// exit. Invocations that part inside a construct need not meet again before its end, even at a
    /// block that they all reach: they may come to it in different turns of a loop.
    Graph structure;
    DominatorTree post_dominators;
};

/// For each block, the missing specialization constants that have a say in whether it runs.
std::vector<Origins> find_guards(const Specialization &specialization, Budget &budget);

/// For each live node, the first one that is sure to have the same value.
std::vector<NodeId> number_values(const Specialization &specialization,
                                  const std::function<bool(const Place &)> &may_change);

}  // namespace lanewise::auditing
