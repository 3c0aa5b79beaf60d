#pragma once

#include "device/named_devices.h"
#include "lanewise/compiled_kernel.h"
#include "offload/offloader.h"

namespace lanewise {

/// Rejects: a Vulkan kernel that some launch could not run on `device`, naming each limit that it
/// exceeds. A size that is known only at run time is left for the launch to check.
void refuse_beyond_limits(const std::string &func, const DeviceKernel &kernel,
                          const CompiledKernel &report, const NamedDevice &device);

/// Warns of a kernel, for any API, that is beyond the limits of every GPU.
void warn_if_no_gpu_runs(const std::string &func, const CompiledKernel &report);

}  // namespace lanewise
