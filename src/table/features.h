#pragma once

#include <cstdint>
#include <string_view>

namespace lanewise::table {

/// Device features that a shader may need. features.def lists them.
enum Feature : uint32_t {
#define LANEWISE_FEATURE(name, bit, ...) name = 1U << (bit),
#include "table/features.def"
#undef LANEWISE_FEATURE
};

struct FeatureNames {
    Feature feature;
    std::string_view flags;
    std::string_view spirv_extension;
    std::string_view member;

    /// The Target flag to suggest, or an empty one.
    constexpr std::string_view flag() const { return flags.substr(0, flags.find(' ')); }

    constexpr bool is_promised_by(std::string_view flag) const {
        return flags.find(flag) != std::string_view::npos;
    }

    /// As Vulkan's specification calls it, such as "shaderInt64".
    constexpr std::string_view vulkan_name() const { return member.substr(member.find('.') + 1); }
};

inline constexpr FeatureNames feature_names[] = {
#define LANEWISE_FEATURE(name, bit, flags, spirv_extension, structure, tag, member, ...)           \
    {name, flags, spirv_extension, #member},
#include "table/features.def"
#undef LANEWISE_FEATURE
};

}  // namespace lanewise::table
