#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/device.h"

namespace lanewise::runtime {

/// Times the kernels of one batch on the device, for LANEWISE_PROFILE.
class Profiler {
public:
    /// Rejects: a device without timestamps.
    Profiler(const Device &device, uint32_t max_kernels);

    /// Brackets a kernel's dispatches. The caller keeps other work from overlapping them.
    void start(VkCommandBuffer commands, std::string_view kernel);
    void stop(VkCommandBuffer commands);

    /// Prints a line for each kernel to stderr, and forgets them. Needs: the batch has finished.
    void report();

private:
    const Device &device_;
    Owned<VkQueryPool> queries_;
    std::vector<std::string> kernels_;
};

}  // namespace lanewise::runtime
