#pragma once

#include "ir/lane_limits.h"

namespace lanewise {

/// Splits every vector in `kernel` into lane groups that `limits` allows.
///
/// Needs: no vector wider than `limits` among the kernel's free variables.
/// Guarantees: all that `check_legal` checks. Each impure call still runs once, in order; a masked
/// lane touches no memory; a store reads all that it needs before it writes, and writes its lanes
/// in ascending order; a group that nothing uses is not computed.
/// Rejects: a vector of more than `max_vector_lanes` lanes.
Stmt legalize_vectors(const Stmt &kernel, const LaneLimits &limits);

/// Legalizes each outermost loop of `pipeline` whose device API caps the lanes. All other IR comes
/// back `same_as`.
Stmt legalize_device_loops(const Stmt &pipeline);

}  // namespace lanewise
