#pragma once

#include "audit/exemption.h"

namespace lanewise::auditing {

/// Proves a difference, a comparison or a quotient uniform by writing its operands as sums.
///
/// An invocation's id may cancel, as in `i < count + id` where `i` started at `first + id`. Or it
/// may be too small to matter: with 32 invocations, `(4 * group + id / 8) / 4` is `group`.
///
/// Differences, and quotients by a power of two, are exact. For the rest it assumes that a signed
/// sum does not overflow, and that an unsigned sum does not unless it subtracts something.
std::optional<Exemption> exempt_by_algebra(const NumberedValues &values, NodeId id,
                                           const LocalSize &local_size, Budget &budget);

}  // namespace lanewise::auditing
