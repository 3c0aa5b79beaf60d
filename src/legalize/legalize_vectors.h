#pragma once

#include "ir/lane_limits.h"

namespace lanewise {

/// Splits every vector in `kernel` into lane groups that `limits` allows.
///
/// Needs: no vector wider than `limits` among the kernel's free variables.
/// Guarantees: all that `check_legal` checks. Each impure call still runs once, in order; a masked
/// lane touches no memory; a store reads all that it needs before it writes, and writes its lanes
/// in ascending order; a group that nothing uses is not computed.
Stmt legalize_vectors(const Stmt &kernel, const LaneLimits &limits);

}  // namespace lanewise
