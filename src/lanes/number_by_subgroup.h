#pragma once

#include "device/profile.h"

namespace lanewise {

/// Makes a thread's ids follow from its place in its subgroup, so that a row of threads whose
/// length is a power of two lies within one subgroup, or fills whole ones. Vulkan promises no
/// relation between the two, and promises full subgroups only to a block of one dimension.
///
/// It does nothing unless the `device` counts on full subgroups.
///
/// Needs: constant extents for the thread loops.
Stmt number_by_subgroup(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
