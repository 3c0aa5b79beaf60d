#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace lanewise {

/// What every device of some class has.
struct NamedDevice {
    std::string_view name;
    int64_t threads;                          // maxComputeWorkGroupInvocations
    std::array<int64_t, 3> threads_per_axis;  // maxComputeWorkGroupSize
    int64_t shared_bytes;                     // maxComputeSharedMemorySize
    int64_t storage_buffers;                  // maxPerStageDescriptorStorageBuffers
    int64_t uniform_bytes;                    // maxUniformBufferRange
    uint32_t features;                        // a set of table::Feature
};

/// The device that `Options::device` names, or null if it is empty.
/// Rejects: an unknown name, listing the known ones.
const NamedDevice *find_named_device(const std::string &name);

}  // namespace lanewise
