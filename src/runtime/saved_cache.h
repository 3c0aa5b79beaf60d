// The bytes of lanewise_vulkan_save_cache. Some drivers crash on cache data that is cut short or
// that another version of them wrote, so none reaches a driver before it has been checked here.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "runtime/vulkan.h"

namespace lanewise::runtime {

using PipelineKey = std::vector<uint32_t>;

struct SavedCache {
    std::set<PipelineKey> keys;        // the pipelines that were in use
    std::vector<uint8_t> driver_data;  // of the VkPipelineCache
};

std::vector<uint8_t> pack(const SavedCache &cache, const VkPhysicalDeviceProperties &device);

/// Empty unless `pack` wrote exactly these bytes for the same device, driver and pointer size.
std::optional<SavedCache> unpack(const uint8_t *bytes, size_t size,
                                 const VkPhysicalDeviceProperties &device);

}  // namespace lanewise::runtime
