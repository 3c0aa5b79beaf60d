#pragma once

#include "device/profile.h"

namespace lanewise {

/// Adds a negative zero that is known only at run time to each float that is rounded to float16.
/// NVIDIA's driver 580 drops such a rounding if the value is widened again, as in `a / b / c`, even
/// where the conversion is marked NoContraction.
///
/// Needs: arguments bound; arithmetic lowered.
/// It leaves alone a value that is only stored, and a kernel with `fast_math`.
Stmt hide_float16_roundings(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
