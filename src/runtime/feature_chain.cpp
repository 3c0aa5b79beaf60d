#include "runtime/feature_chain.h"

#include <algorithm>
#include <cstring>

#include "table/features.h"

namespace lanewise::runtime {
namespace {

/// Where Vulkan keeps one feature.
struct FeaturePlace {
    table::Feature feature;
    VkStructureType tag;
    size_t structure_size;
    size_t member_offset;
    uint32_t core_minor;
    const char *extension;
};

constexpr FeaturePlace feature_places[] = {
#define LANEWISE_FEATURE(name, bit, flags, spirv_extension, structure, tag, member, minor,         \
                         extension)                                                                \
    {table::name,                                                                                  \
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##tag,                                                      \
     sizeof(VkPhysicalDevice##structure),                                                          \
     offsetof(VkPhysicalDevice##structure, member),                                                \
     minor,                                                                                        \
     extension},
#include "table/features.def"
#undef LANEWISE_FEATURE
};

}  // namespace

FeatureChain::FeatureChain(uint32_t minor, const HasExtension &has_extension) {
    head_.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    for (const FeaturePlace &place : feature_places) {
        const bool is_core = minor >= place.core_minor;
        if (find(place.tag) != nullptr || !(is_core || has_extension(place.extension))) {
            continue;
        }
        if (!is_core) {
            extensions_.push_back(place.extension);
        }
        std::vector<std::byte> &bytes = structures_[place.tag];
        bytes.resize(place.structure_size);
        const VkBaseOutStructure link{place.tag, static_cast<VkBaseOutStructure *>(head_.pNext)};
        std::memcpy(bytes.data(), &link, sizeof link);
        head_.pNext = bytes.data();
    }
}

uint32_t FeatureChain::query(VkPhysicalDevice device) {
    vkGetPhysicalDeviceFeatures2(device, &head_);
    uint32_t found = 0;
    for (const FeaturePlace &place : feature_places) {
        VkBool32 is_present = VK_FALSE;
        if (const std::byte *structure = find(place.tag)) {
            std::memcpy(&is_present, structure + place.member_offset, sizeof is_present);
        }
        found |= is_present == VK_TRUE ? uint32_t{place.feature} : 0;
    }

    // A feature that is enabled may cost time even if no kernel uses it.
    head_.features = {};
    for (auto &[tag, bytes] : structures_) {
        std::fill(bytes.begin() + sizeof(VkBaseOutStructure), bytes.end(), std::byte{0});
    }
    for (const FeaturePlace &place : feature_places) {
        if ((found & place.feature) != 0) {
            const VkBool32 enabled = VK_TRUE;
            std::memcpy(find(place.tag) + place.member_offset, &enabled, sizeof enabled);
        }
    }
    return found;
}

std::byte *FeatureChain::find(VkStructureType tag) {
    if (tag == head_.sType) {
        return reinterpret_cast<std::byte *>(&head_);
    }
    const auto found = structures_.find(tag);
    return found != structures_.end() ? found->second.data() : nullptr;
}

}  // namespace lanewise::runtime
