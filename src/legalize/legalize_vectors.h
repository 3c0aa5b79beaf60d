#pragma once

#include "device/lane_limits.h"

namespace lanewise {

/// Splits every vector in `kernel` into lane groups that `limits` allows.
///
/// Each statement is split once, by ExtractLanes, and a store becomes one store for each group.
/// With a limit of four lanes, `f[ramp(i, 1, 6)] = f[ramp(i + 1, 1, 6)]` becomes
///
///     let first = f[ramp(i + 1, 1, 4)]
///     let second = f[ramp(i + 5, 1, 2)]
///     f[ramp(i, 1, 4)] = first
///     f[ramp(i + 4, 1, 2)] = second
///
/// Needs: no vector wider than `limits` among the kernel's free variables.
/// Guarantees: all that `verify_legal` checks. Each impure call still runs once, in order; a masked
/// lane touches no memory; a store reads all that it needs before it writes, and writes its lanes
/// in ascending order; a group that nothing uses is not computed.
Stmt legalize_vectors(const Stmt &kernel, const LaneLimits &limits);

}  // namespace lanewise
