#include "runtime/target_string.h"

#include "runtime/session.h"
#include "table/features.h"

#include <algorithm>

namespace lanewise::runtime {
namespace {

/// Whether `device` has every feature that the Target flag promises.
bool keeps_promise(const DeviceInfo &device, std::string_view flag) {
    return std::none_of(std::begin(table::feature_names), std::end(table::feature_names),
                        [&](const table::FeatureNames &names) {
                            return names.is_promised_by(flag) &&
                                   (device.features & names.feature) == 0;
                        });
}

}  // namespace

std::string target_string(const DeviceInfo &device) {
    std::string target = "host-vulkan";
    for (const table::FeatureNames &names : table::feature_names) {
        const std::string flag(names.flag());
        const bool is_type = !flag.empty() && flag.rfind("vk_v", 0) != 0;
        if (is_type && target.find(flag) == std::string::npos && keeps_promise(device, flag)) {
            target += "-" + flag;
        }
    }
    // Without a version, Halide would open a device of its own to find one. It has no flag for 1.1.
    // An application's device may lack what Vulkan 1.3 promises, for not having enabled it.
    const uint32_t minor = std::min(device.vulkan_minor, keeps_promise(device, "vk_v13") ? 3U : 2U);
    return target + "-vk_v1" + std::to_string(minor >= 2 ? minor : 0);
}

bool can_run_target(int count, const uint64_t *features) {
    const auto asks_for = [&](halide_target_feature_t feature) {
        return feature / 64 < count && (features[feature / 64] >> feature % 64 & 1) != 0;
    };
    if (!asks_for(halide_target_feature_vulkan)) {
        return true;
    }
    DeviceInfo device{};
    Message ignored;  // lanewise_vulkan_probe gives the reason to those who want it
    if (!attempt(nullptr, ignored,
                 [&](Session &session) { device = session.context().device.adapter().info; })) {
        return false;
    }
    constexpr std::pair<halide_target_feature_t, std::string_view> flags[] = {
        {halide_target_feature_vulkan_int8, "vk_int8"},
        {halide_target_feature_vulkan_int16, "vk_int16"},
        {halide_target_feature_vulkan_int64, "vk_int64"},
        {halide_target_feature_vulkan_float16, "vk_float16"},
        {halide_target_feature_vulkan_float64, "vk_float64"},
        {halide_target_feature_vulkan_version13, "vk_v13"}};
    return std::all_of(std::begin(flags), std::end(flags), [&](const auto &flag) {
        return !asks_for(flag.first) || keeps_promise(device, flag.second);
    });
}

}  // namespace lanewise::runtime
