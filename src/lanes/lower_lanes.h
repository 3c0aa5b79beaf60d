#pragma once

#include "device/profile.h"

namespace lanewise {

/// Turns a loop over GPU lanes into one over threads, and finds a home for each array that the
/// lanes of a row share. Each gets the first of these that works:
///
/// 1. If every lane touches only its own stripes (see stripes.h), they are its private array.
/// 2. If lanes store only to their own stripes, they are private too, and a load of another lane's
///    element is a shuffle. That needs a subgroup that holds a whole row, so the kernel also gets a
///    form in which the array is in shared memory. Where that would take too much of it, this form
///    hands one value at a time through shared memory instead.
/// 3. Otherwise each row has a copy in shared memory.
///
/// Needs: a kernel that `synchronize_lanes` has seen, in which those arrays, and no others outside
/// the lane loop, have MemoryType::Register.
/// Guarantees: no loop over lanes is left. Exchanges are under Intrinsic::HasFullSubgroups, and may
/// be in divergent control flow.
Stmt lower_lanes(const Stmt &original, const DeviceProfile &device);

}  // namespace lanewise
