#include "runtime/functions.h"

namespace lanewise::runtime {

InstanceFunctions::InstanceFunctions(PFN_vkGetInstanceProcAddr find, VkInstance instance)
    : vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(
          reinterpret_cast<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
              find(instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"))) {
#define LANEWISE_INSTANCE_FUNCTION(name) this->name = LANEWISE_LOAD(find, instance, name);
#define LANEWISE_DEVICE_FUNCTION(name)
#include "runtime/functions.def"
#undef LANEWISE_INSTANCE_FUNCTION
#undef LANEWISE_DEVICE_FUNCTION
}

DeviceFunctions::DeviceFunctions(PFN_vkGetDeviceProcAddr find, VkDevice device)
    : vkCmdPushDescriptorSetKHR(reinterpret_cast<PFN_vkCmdPushDescriptorSetKHR>(
          find(device, "vkCmdPushDescriptorSetKHR"))) {
#define LANEWISE_INSTANCE_FUNCTION(name)
#define LANEWISE_DEVICE_FUNCTION(name) this->name = LANEWISE_LOAD(find, device, name);
#include "runtime/functions.def"
#undef LANEWISE_INSTANCE_FUNCTION
#undef LANEWISE_DEVICE_FUNCTION
}

}  // namespace lanewise::runtime
