#pragma once

#include "audit/exemption.h"

namespace lanewise::auditing {

/// Proves uniform the result of a vote that subgroups make through shared memory:
///
///     float best = mine;
///     float of_subgroup = subgroupMax(mine);
///     if (subgroupElect()) slots[gl_SubgroupID] = of_subgroup;
///     barrier();
///     for (uint s = 0; s < gl_NumSubgroups; s++) best = max(best, slots[s]);
///
/// `best` starts with the invocation's own value, but that can't change the result, since it is
/// already in one of the slots. The same holds for a minimum, an "and" and an "or". If the slots
/// only say on which side of a constant the values are, a comparison of `best` with it is still
/// uniform.
///
/// `id` is the loop's phi, or that comparison. Floats are assumed not to be NaN.
std::optional<Exemption> exempt_as_vote(const NumberedValues &values, NodeId id,
                                        bool is_entry_point, Budget &budget);

}  // namespace lanewise::auditing
