#include "runtime/target_string.h"

#include "table/features.h"

#include <algorithm>

namespace lanewise::runtime {

std::string target_string(const DeviceInfo &device) {
    std::string target = "host-vulkan";
    for (const table::FeatureNames &names : table::feature_names) {
        const std::string flag(names.flag());
        const auto is_missing = [&](const table::FeatureNames &other) {
            return other.is_promised_by(flag) && (device.features & other.feature) == 0;
        };
        const bool is_type = !flag.empty() && flag.rfind("vk_v", 0) != 0;
        if (is_type && target.find(flag) == std::string::npos &&
            std::none_of(std::begin(table::feature_names), std::end(table::feature_names),
                         is_missing)) {
            target += "-" + flag;
        }
    }
    // Without a version, Halide would open a device of its own to find one. It has no flag for 1.1.
    return target + "-vk_v1" + std::to_string(device.vulkan_minor >= 2 ? device.vulkan_minor : 0);
}

}  // namespace lanewise::runtime
