#pragma once

#include "device/profile.h"

namespace lanewise {

/// Whether `kernel` computes with float16 values, and does not only move them.
bool computes_with_float16(const Stmt &kernel);

/// Leaves in float16 the operations that such a device does as the CPU does: sums, products,
/// comparisons, minima, maxima and conversions from and to float32. The rest go through float32.
///
/// The CPU rounds each sum and product, so they become strict, unless the float mode is Fast.
Stmt use_native_float16(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
