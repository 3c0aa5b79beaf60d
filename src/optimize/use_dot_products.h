#pragma once

#include "device/profile.h"
#include "ir/halide.h"

namespace lanewise {

/// Turns a sum across lanes of products of bytes into dot products of packed words, four bytes at
/// a time. It does nothing for a device without that instruction.
///
/// Needs: arithmetic already lowered.
Stmt use_dot_products(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
