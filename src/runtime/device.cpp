#include "runtime/device.h"

namespace lanewise::runtime {

Device::Device(Adapter adapter, Settings settings)
    : settings_(std::move(settings)), adapter_(std::move(adapter)) {
    VkPhysicalDeviceFeatures2 features = adapter_.features->head();
    features.features.robustBufferAccess = settings_.robust_access ? VK_TRUE : VK_FALSE;

    std::vector<const char *> extensions = adapter_.features->extensions();
    if (can_push_descriptors(1)) {
        extensions.push_back(VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME);
    }

    const float priority = 1;
    auto queue = tagged<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
    queue.queueFamilyIndex = adapter_.queue_family;
    queue.queueCount = 1;
    queue.pQueuePriorities = &priority;

    auto info = tagged<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    info.pNext = &features;
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &queue;
    info.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
    info.ppEnabledExtensionNames = extensions.data();
    VkDevice device = VK_NULL_HANDLE;
    LANEWISE_VK(vkCreateDevice, adapter_.handle, &info, nullptr, &device);
    volkLoadDevice(device);
    handle_.reset(device);
}

}  // namespace lanewise::runtime
