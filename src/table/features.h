#pragma once

#include <cstdint>
#include <string_view>

namespace lanewise::table {

/// Device features that a shader may need. features.def lists them.
enum Feature : uint32_t {
#define LANEWISE_FEATURE(name, bit, ...) name = 1U << (bit),
#include "table/features.def"
#undef LANEWISE_FEATURE

    // No structure enables these. The runtime works them out from a device's properties.

    /// float16 arithmetic that can be told to round to even and to keep subnormals and NaNs.
    ExactFloat16 = 1U << 13,
    /// Ballots and shuffles in compute shaders.
    SubgroupShuffles = 1U << 14,
    /// 16-bit integer arithmetic that is no slower than 32-bit.
    FastInt16 = 1U << 15,
    /// Votes, sums, minima and maxima across a subgroup, in compute shaders.
    SubgroupArithmetic = 1U << 17,
};

/// What a module with cooperative matrices has to declare.
constexpr uint32_t matrix_features = Matrices | MemoryModel | DeviceScope;

/// Execution modes for float arithmetic. The runtime asks for those that the device has.
enum FloatControl : uint32_t {
    RoundToEven = 1 << 0,
    KeepSpecialValues = 1 << 1,  ///< Infinities, NaNs and the sign of zero.
    KeepSubnormals = 1 << 2,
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
    {ExactFloat16, "", "SPV_KHR_float_controls", "shaderDenormPreserveFloat16"},
    {FastInt16, "", "", "fast 16-bit integers"},
    {SubgroupShuffles, "", "", "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"},
    {SubgroupArithmetic, "", "", "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"},
};

}  // namespace lanewise::table
