#pragma once

#include "device/profile.h"

namespace lanewise {

/// Whether `kernel` has an atomic sum of floats that a device may have an instruction for.
bool has_float_sums(const Stmt &kernel);

/// Turns the atomic updates of floats into compare-and-swap loops, but for such sums if the
/// `device` has float atomics.
///
/// Needs: atomics lowered.
Stmt expand_float_atomics(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
