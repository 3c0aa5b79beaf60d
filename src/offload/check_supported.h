#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Refuses the schedules that Lanewise has no Vulkan form for, naming the Func.
///
/// Rejects: gpu_lanes, GPU textures, and private arrays of run-time size.
void check_supported(const Stmt &kernel);

}  // namespace lanewise
