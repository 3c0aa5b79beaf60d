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

    /// Brackets the dispatch of one part of a launch. The caller keeps other work from overlapping
    /// them.
    void start(VkCommandBuffer commands, std::string_view kernel, bool is_last_part);
    void stop(VkCommandBuffer commands);

    /// Prints a line for each kernel to stderr, and forgets them. `nanoseconds` carries the time of
    /// a launch's earlier parts from one batch to the next. Needs: the batch has finished.
    void report(double &nanoseconds);

private:
    struct TimedPart {
        std::string kernel;
        bool is_last;
    };

    const Device &device_;
    Owned<VkQueryPool> queries_;
    std::vector<TimedPart> parts_;
};

}  // namespace lanewise::runtime
