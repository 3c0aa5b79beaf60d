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

// Vulkan 1.2 and 1.3 repeat most features, under the same names, in one structure for each version.
// `has<Feature>(structure, 0)` reads the member of that name, and is false if there is none.
#define LANEWISE_FEATURE(name, bit, flags, spirv_extension, structure, tag, member, ...)           \
    template <typename Structure>                                                                  \
    auto has##name(const Structure &features, int)->decltype(features.member == VK_TRUE) {         \
        return features.member == VK_TRUE;                                                         \
    }                                                                                              \
    template <typename Structure>                                                                  \
    bool has##name(const Structure &, long) {                                                      \
        return false;                                                                              \
    }
#include "table/features.def"
#undef LANEWISE_FEATURE

template <typename Structure>
uint32_t features_in(const void *link) {
    const auto &features = *static_cast<const Structure *>(link);
    uint32_t found = 0;
#define LANEWISE_FEATURE(name, ...) found |= has##name(features, 0) ? uint32_t{table::name} : 0;
#include "table/features.def"
#undef LANEWISE_FEATURE
    return found;
}

uint32_t features_in_chain(const void *link) {
    uint32_t found = 0;
    while (link != nullptr) {
        VkBaseInStructure base;
        std::memcpy(&base, link, sizeof base);
        if (base.sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES) {
            found |= features_in<VkPhysicalDeviceVulkan11Features>(link);
        } else if (base.sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES) {
            found |= features_in<VkPhysicalDeviceVulkan12Features>(link);
        } else if (base.sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES) {
            found |= features_in<VkPhysicalDeviceVulkan13Features>(link);
        }
        for (const FeaturePlace &place : feature_places) {
            VkBool32 is_on = VK_FALSE;
            if (place.tag == base.sType) {
                std::memcpy(&is_on, static_cast<const std::byte *>(link) + place.member_offset,
                            sizeof is_on);
            }
            found |= is_on == VK_TRUE ? uint32_t{place.feature} : 0;
        }
        link = base.pNext;
    }
    return found;
}

}  // namespace

uint32_t features_enabled_by(const VkDeviceCreateInfo &info) {
    auto basic = tagged<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    if (info.pEnabledFeatures != nullptr) {
        basic.features = *info.pEnabledFeatures;
    }
    return features_in_chain(&basic) | features_in_chain(info.pNext);
}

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

uint32_t FeatureChain::keep_known_features() {
    uint32_t found = features_in_chain(&head_);
    // Only matrices need Vulkan's memory model, and without its device scope no atomic would be
    // valid.
    if ((found & table::matrix_features) != table::matrix_features) {
        found &= ~table::matrix_features;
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
