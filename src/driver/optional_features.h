#pragma once

#include "device/profile.h"

namespace lanewise {

/// The devices to compile `kernel` for, best first: `device` with some of its subgroups, float
/// atomics and matrices, as far as the kernel has a use for them, and last with none.
std::vector<DeviceProfile> feature_levels(const Stmt &kernel, const DeviceProfile &device);

/// Takes the arm of each branch on Intrinsic::HasFullSubgroups or HasMatrices that suits `device`,
/// and drops the arrays that only the other arm used.
Stmt choose_branches(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
