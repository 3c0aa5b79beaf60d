#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/feature_chain.h"
#include "runtime/runtime.h"
#include "runtime/vulkan.h"

namespace lanewise::runtime {

struct SubgroupSizes {
    uint32_t usual_size;
    // The range that a pipeline may ask for. Both are zero if it can't ask.
    uint32_t least_size;
    uint32_t most_size;
};

/// A physical device with Vulkan 1.1 and a compute queue.
struct Adapter {
    VkPhysicalDevice handle;
    DeviceInfo info;
    VkPhysicalDeviceLimits limits;
    uint64_t max_buffer_bytes;
    uint32_t max_push_descriptors;  // zero without the extension
    uint32_t queue_family;
    uint32_t timestamp_bits;
    SubgroupSizes subgroups;
    bool cuts_loops_short;                   // see loop_canary.h
    std::unique_ptr<FeatureChain> features;  // all that it supports
};

/// The Vulkan instance. Only one may exist at a time, since volk's functions are global.
class Instance {
public:
    /// Rejects: a machine with no loader or no driver, saying what to install.
    Instance();

    /// Rejects: a machine with no usable device, saying what to install.
    std::vector<Adapter> adapters() const;

private:
    struct Destroy {
        void operator()(VkInstance instance) const { vkDestroyInstance(instance, nullptr); }
    };

    std::unique_ptr<VkInstance_T, Destroy> handle_;
};

/// The index of the device that `wanted` names, by index or by part of its name in any letter
/// case. The best kind wins among several matches, and everything matches an empty string.
///
/// Rejects: no match, listing the choices.
size_t choose_device(const std::vector<DeviceInfo> &devices, const std::string &wanted);

}  // namespace lanewise::runtime
