#pragma once

#include "driver/schedule_facts.h"
#include "lanewise/lanewise.h"

namespace lanewise {

/// Compiles each Vulkan kernel of a lowered pipeline to SPIR-V, and replaces it by a launch.
Stmt offload_vulkan_kernels(const Stmt &pipeline, const ScheduleFacts &schedule,
                            const Target &target, const Options &options);

}  // namespace lanewise
