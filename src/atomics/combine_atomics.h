#pragma once

#include "device/profile.h"

namespace lanewise {

// Many atomic updates of one element take turns. These optimizations combine the operands first.
// That regroups a sum of floats, whose order the threads' race had left open anyway.
//
// All need: atomics lowered.

/// Combines in a register what a serial loop adds to one element, or takes the minimum or maximum
/// with, and updates the element once, after the loop.
///
/// It leaves alone a loop with a barrier or an exit, and a buffer that the loop uses in another
/// way.
Stmt combine_atomics_in_loops(const Stmt &kernel);

/// Lets one thread of a subgroup make the update for all, where they turn out to have the same
/// element. It tries that for 32-bit updates whose index does not depend on a thread's id in x.
///
/// It does nothing unless the `device` has subgroups.
Stmt combine_atomics_in_subgroups(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
