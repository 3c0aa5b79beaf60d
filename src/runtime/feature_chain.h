#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "runtime/vulkan.h"

namespace lanewise::runtime {

/// A set of table::Feature, as the chain of structures in which Vulkan reports and enables them.
class FeatureChain {
public:
    using HasExtension = std::function<bool(std::string_view)>;

    /// Has every structure that a device of Vulkan 1.`minor` with those extensions knows.
    FeatureChain(uint32_t minor, const HasExtension &has_extension);
    FeatureChain(const FeatureChain &) = delete;
    FeatureChain &operator=(const FeatureChain &) = delete;

    /// For vkGetPhysicalDeviceFeatures2 to fill in, and then for vkCreateDevice.
    VkPhysicalDeviceFeatures2 &head() { return head_; }

    /// Clears every feature that features.def does not list. Returns the set that is left.
    uint32_t keep_known_features();

    /// The device extensions that the chain relies on.
    const std::vector<const char *> &extensions() const { return extensions_; }

private:
    /// Null if the chain does not have that structure.
    std::byte *find(VkStructureType tag);

    VkPhysicalDeviceFeatures2 head_{};
    std::map<VkStructureType, std::vector<std::byte>> structures_;
    std::vector<const char *> extensions_;
};

/// The set of table::Feature that `info` enables, in whichever structures it uses for that.
uint32_t features_enabled_by(const VkDeviceCreateInfo &info);

}  // namespace lanewise::runtime
