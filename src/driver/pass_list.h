#pragma once

#include "ir/lane_limits.h"
#include "offload/host_facts.h"
#include "offload/offloader.h"

namespace lanewise {

/// Takes a Vulkan kernel from Halide's lowered IR to validated SPIR-V.
DeviceKernel run_vulkan_passes(const std::string &name, const Stmt &kernel, const HostFacts &facts,
                               const Target &target);

/// Prepares a kernel for one of Halide's own code generators.
Stmt run_portable_passes(const std::string &name, const Stmt &kernel, const LaneLimits &limits);

}  // namespace lanewise
