#pragma once

#include "device/profile.h"

namespace lanewise {

/// Lets the neighbours of a thread help with a sum, minimum or maximum over shared memory that the
/// schedule leaves to it alone, while they would wait at the next barrier:
///
///     if (thread < 1) { for r below 256: total = total + parts[r] }
///
/// In a subgroup of 32, each thread then sums every 32nd term. In five rounds of shuffles, each
/// adds what the thread 1, 2, 4, 8 and 16 places away has, and the first one has the total.
///
/// Needs: the kernel before the control passes.
/// It is an optimization, for 32-bit types outside `strict_float`. The new code is under
/// Intrinsic::HasFullSubgroups, and has barriers around it that may be needless.
Stmt reduce_across_lanes(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
