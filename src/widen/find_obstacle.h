#pragma once

#include "device/profile.h"
#include "widen/thread_grid.h"

namespace lanewise {

/// Why the threads of a kernel may not be run as lanes of one vector, or empty if they may.
///
/// Lanes go through each statement together, as the threads of a subgroup may. So only a kernel
/// whose result could depend on the order of its threads has an obstacle: one with a race, an
/// atomic update, a check or any other effect. Beyond that, these are limits of the rewrite.
std::string find_obstacle(const ThreadGrid &grid, const DeviceProfile &device,
                          const std::set<std::string> &race_free);

}  // namespace lanewise
