#include "lanewise/devices.h"

#include "ir/errors.h"
#include "lanewise/lanewise.h"
#include "runtime/kernel_table.h"
#include "runtime/runtime.h"

namespace lanewise {
namespace {

/// The device features that each Target feature lets a kernel rely on.
constexpr std::pair<Target::Feature, uint32_t> requirements[] = {
    {Target::VulkanInt8, table::Int8 | table::Storage8},
    {Target::VulkanInt16, table::Int16 | table::Storage16},
    {Target::VulkanInt64, table::Int64},
    {Target::VulkanFloat16, table::Float16 | table::Storage16},
    {Target::VulkanFloat64, table::Float64},
};

Device describe(const runtime::DeviceInfo &info) {
    std::string target = "host-vulkan";
    for (const auto &[feature, needed] : requirements) {
        if ((info.features & needed) == needed) {
            target += "-" + Target::feature_to_name(feature);
        }
    }
    // Without a version, Halide would open a device of its own to find one. It has no flag for 1.1.
    target += fmt::format("-vk_v1{}", info.vulkan_minor >= 2 ? info.vulkan_minor : 0);
    return {info.name, target};
}

template <typename Query>
auto ask_runtime(const Query &query) {
    try {
        return query();
    } catch (const std::exception &error) {
        user_error("{}", error.what());
    }
}

}  // namespace

std::vector<Device> devices() {
    std::vector<Device> result;
    for (const runtime::DeviceInfo &info : ask_runtime(runtime::list_devices)) {
        result.push_back(describe(info));
    }
    return result;
}

Device selected_device() {
    return describe(ask_runtime(runtime::selected_device));
}

Target device_target() {
    return Target(selected_device().target);
}

}  // namespace lanewise
