#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Computes indices in 32 bits. With large_buffers Halide makes them 64 bits wide, which a Vulkan
/// buffer has no use for and a device may lack.
///
/// Guarantees: every Load and Store has an int32 index.
Stmt truncate_indices(const Stmt &kernel);

}  // namespace lanewise
