// Vulkan's functions, as a table for each instance and each device. Several can then be in use at
// once, and the runtime defines no symbol that could capture an application's own Vulkan calls.
#pragma once

#include "runtime/vulkan.h"

namespace lanewise::runtime {

struct InstanceFunctions {
    /// Rejects: an instance that lacks one of them.
    InstanceFunctions(PFN_vkGetInstanceProcAddr find, VkInstance instance);

#define LANEWISE_INSTANCE_FUNCTION(name) PFN_##name name;
#define LANEWISE_DEVICE_FUNCTION(name)
#include "runtime/functions.def"
#undef LANEWISE_INSTANCE_FUNCTION
#undef LANEWISE_DEVICE_FUNCTION

    // Null without the extension.
    PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR
        vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR;
};

struct DeviceFunctions {
    /// Rejects: a device that lacks one of them.
    DeviceFunctions(PFN_vkGetDeviceProcAddr find, VkDevice device);

#define LANEWISE_INSTANCE_FUNCTION(name)
#define LANEWISE_DEVICE_FUNCTION(name) PFN_##name name;
#include "runtime/functions.def"
#undef LANEWISE_INSTANCE_FUNCTION
#undef LANEWISE_DEVICE_FUNCTION

    PFN_vkCmdPushDescriptorSetKHR vkCmdPushDescriptorSetKHR;  // null without the extension
};

/// The function `name`, as `find` gives it for `owner`. Rejects: a function that is missing.
template <typename Function, typename Find, typename Owner>
Function load_function(Find find, Owner owner, const char *name) {
    const PFN_vkVoidFunction found = find(owner, name);
    if (found == nullptr) {
        fail("the Vulkan driver has no ", name, ". Lanewise needs Vulkan 1.1");
    }
    return reinterpret_cast<Function>(found);
}

#define LANEWISE_LOAD(find, owner, name) load_function<PFN_##name>(find, owner, #name)

}  // namespace lanewise::runtime
