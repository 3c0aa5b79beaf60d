#pragma once

#include "widen/thread_grid.h"
#include "widen/widen_threads.h"

namespace lanewise {

/// What every Vulkan device has.
constexpr int most_widened_shared_bytes = 16384;

/// How many neighbours' work a thread of `grid` should do, given its steady state `body`.
///
/// The aim is one access of 16 bytes for the widest element that neighbours access side by side.
/// The width is halved until the registers, the code and the shared memory stay within what a
/// phone's GPU has, and until the accesses keep the cache no busier than before. For that, it
/// counts on the `alignments` of the host's variables.
Widening choose_width(const Stmt &body, const ThreadGrid &grid, const DeviceProfile &device,
                      const Scope<ModulusRemainder> &alignments);

}  // namespace lanewise
