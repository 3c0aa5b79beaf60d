#pragma once

#include "device/profile.h"

namespace lanewise {

/// Turns each atomic update into a plain store where no other thread can reach the element, into
/// an atomic intrinsic where there is one, and otherwise into a compare-and-swap loop.
///
///     atomic { h[i] = h[i] + 1 }        becomes an atomic add, if h holds 32- or 64-bit integers
///     atomic { h[i] = h[i] * 0.5f }     becomes a loop that loads h[i], computes the new value,
///                                       and starts again if h[i] has changed in the meantime
///
/// If the device may have float atomics, a sum, minimum or maximum of floats becomes an intrinsic
/// too, until `expand_float_atomics`.
///
/// Needs: mutexes removed.
/// Guarantees: every Atomic node that is left is a CompareAndSwapLoop, on one scalar of any type.
/// Its new value may load other elements of the buffer, but not the one that it updates.
/// Rejects: float64 updates, if the device lacks 64-bit integers.
Stmt lower_atomics(const Stmt &kernel, const DeviceProfile &device);

void verify_atomics_lowered(const Stmt &kernel);

}  // namespace lanewise
