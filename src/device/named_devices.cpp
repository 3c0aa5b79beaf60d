#include "device/named_devices.h"

#include "ir/errors.h"
#include "table/features.h"

#include <fmt/ranges.h>

namespace lanewise {
namespace {

// Vulkan 1.3 requires dot products.
constexpr uint32_t android_15 = table::Int8 | table::Int16 | table::Float16 | table::Storage8 |
                                table::Storage16 | table::DotProduct;

// From the required limits of the Vulkan specification, and the Android profiles in Khronos's
// Vulkan-Profiles: VP_ANDROID_vulkan_profile_YEAR and VP_ANDROID_RELEASE_requirements.
constexpr NamedDevice named_devices[] = {
    {"vulkan-minimum", 128, {128, 128, 64}, 16384, 4, 16384, 0},
    {"android-2021", 128, {128, 128, 64}, 16384, 4, 16384, 0},
    {"android-2022", 128, {128, 128, 64}, 16384, 4, 16384, table::Int16},
    {"android-2025", 256, {256, 256, 64}, 16384, 35, 65536, table::Int16},
    {"android-15", 128, {128, 128, 64}, 16384, 12, 16384, android_15},
    {"android-16", 256, {256, 256, 64}, 16384, 12, 65536, android_15},
    {"android-17",
     256,
     {256, 256, 64},
     16384,
     35,
     65536,
     android_15 | table::Int64 | table::BufferAtomics64},
};

}  // namespace

const NamedDevice *find_named_device(const std::string &name) {
    std::vector<std::string_view> known;
    for (const NamedDevice &device : named_devices) {
        if (device.name == name) {
            return &device;
        }
        known.push_back(device.name);
    }
    if (!name.empty()) {
        user_error("the option device is {:?}, which names no set of limits. The choices are {}.",
                   name, fmt::join(known, ", "));
    }
    return nullptr;
}

}  // namespace lanewise
