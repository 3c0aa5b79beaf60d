#pragma once

#include "device/profile.h"

namespace lanewise {

/// Gives the lanes of a vector's `sin`, `cos` or `tan` one slow path for large angles, where each
/// would have a copy of it. `y = sin(x)` becomes
///
///     results = sine of x, if all its lanes are moderate
///     if (any lane of x is large) {
///       angles = x
///       for each lane:
///         next = angles[0] is large ? sine of angles[0] the slow way : results[0]
///         move both arrays down by one lane, and put `next` last in results
///     }
///     y = results
///
/// The arrays are rotated, and not indexed by the lane, so that they stay in registers.
///
/// Needs: checks and atomics lowered.
/// It is an optimization. Scalars, and calls in a lazy arm, keep their own slow path.
Stmt loop_over_large_angles(const Stmt &kernel, const DeviceProfile &device);

/// Whether `kernel` has such a call.
bool has_vectors_of_angles(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
