#pragma once

#include "device/profile.h"
#include "ir/halide.h"

namespace lanewise {

/// Rewrites every operation in `kernel`, at any width, as operations that a GPU has and that give
/// the CPU's result. bfloat16 values become their bits, as uint16, and so do float16 values unless
/// they are native. In the Fast mode, float32 functions and quotients are left to the device.
///
/// Needs: checks already lowered to traps, and atomics already lowered.
/// Guarantees: only the basic set of verify_lowered.h is left, and no 64-bit type is brought in.
/// The extents of GPU loops and shared allocations, which the host evaluates, are untouched.
/// Rejects: calls that only the host can make, and 64-bit types that `device` lacks.
Stmt lower_arithmetic(const Stmt &kernel, const DeviceProfile &device);

/// The same, except that a node which `is_native` accepts is left as it is.
Stmt lower_arithmetic_except(const Stmt &kernel, const DeviceProfile &device,
                             const std::function<bool(const Expr &)> &is_native);

}  // namespace lanewise
