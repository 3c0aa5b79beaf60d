#pragma once

#include "ir/lane_limits.h"
#include "lanewise/compiled_kernel.h"
#include "offload/host_facts.h"
#include "offload/offloader.h"

namespace lanewise {

// Both take a `report` with the kernel's name and API, and fill in the rest.

/// Takes a Vulkan kernel from Halide's lowered IR to validated SPIR-V.
DeviceKernel run_vulkan_passes(CompiledKernel &report, const Stmt &kernel, const HostFacts &facts,
                               const Target &target);

/// Prepares a kernel for one of Halide's own code generators.
Stmt run_portable_passes(CompiledKernel &report, const Stmt &kernel, const LaneLimits &limits);

}  // namespace lanewise
