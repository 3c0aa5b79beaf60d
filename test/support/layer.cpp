// A Vulkan layer for tests that run whole programs. It goes below the validation layer, and these
// variables say what it does:
//
// - TEST_LAYER_LEAST_LIMITS: the device is an integrated one with the least that Vulkan 1.1 allows.
// - TEST_LAYER_BINDING_BYTES: its maxStorageBufferRange is this.
// - TEST_LAYER_EXACT_FLOAT16: it promises to keep subnormal float16 values, which lavapipe does
//   without saying so.
// - TEST_LAYER_EVENTS_ARE_SET: every event reads as set, for drivers that run nothing.
// - TEST_LAYER_FRAMES: each present appends a line to this file, with the waits for an idle queue
//   or device so far, the allocations so far, and the mappings that are open now. Without a
//   mapping, the host can't copy a byte.
#include <vulkan/vk_layer.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string_view>
#include <utility>

namespace {

PFN_vkGetInstanceProcAddr next_for_instance;
PFN_vkGetDeviceProcAddr next_for_device;
VkInstance the_instance;
std::atomic<int> idle_waits, allocations, mappings;

#define NEXT(name) reinterpret_cast<PFN_##name>(next_for_instance(the_instance, #name))
#define NEXT_ON(device, name) reinterpret_cast<PFN_##name>(next_for_device(device, #name))

// The loader can't be asked for these later, when it would give the top of the chain.
PFN_vkGetPhysicalDeviceProperties next_properties;
PFN_vkGetPhysicalDeviceProperties2 next_properties2;
PFN_vkGetPhysicalDeviceFeatures next_features;
PFN_vkGetPhysicalDeviceFeatures2 next_features2;
PFN_vkEnumerateDeviceExtensionProperties next_extensions;
PFN_vkQueueWaitIdle next_queue_wait;
PFN_vkQueuePresentKHR next_present;

bool has_least_limits() {
    return std::getenv("TEST_LAYER_LEAST_LIMITS") != nullptr;
}

void disguise(VkPhysicalDeviceProperties &properties) {
    VkPhysicalDeviceLimits &limits = properties.limits;
    if (has_least_limits()) {
        properties.apiVersion = VK_API_VERSION_1_1;
        properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
        limits.maxPerStageDescriptorStorageBuffers = 4;
        limits.maxStorageBufferRange = 128 << 20;
        limits.maxUniformBufferRange = limits.maxComputeSharedMemorySize = 16 << 10;
        limits.maxPushConstantsSize = limits.maxComputeWorkGroupInvocations = 128;
        limits.maxComputeWorkGroupSize[0] = limits.maxComputeWorkGroupSize[1] = 128;
        limits.maxComputeWorkGroupSize[2] = 64;
        std::fill_n(limits.maxComputeWorkGroupCount, 3, 65535);
        limits.maxMemoryAllocationCount = 4096;
        limits.minStorageBufferOffsetAlignment = limits.minUniformBufferOffsetAlignment =
            limits.nonCoherentAtomSize = 256;
    }
    if (const char *bytes = std::getenv("TEST_LAYER_BINDING_BYTES")) {
        limits.maxStorageBufferRange = std::strtoul(bytes, nullptr, 10);
    }
}

void disguise(VkPhysicalDeviceFeatures &features) {
    if (has_least_limits()) {
        features = {};
        features.robustBufferAccess = VK_TRUE;
    }
}

template <typename Properties>
void keep_subnormal_float16(Properties &properties) {
    properties.shaderDenormPreserveFloat16 = VK_TRUE;
    properties.denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
}

void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties) {
    next_properties(device, properties);
    disguise(*properties);
}

void get_properties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *properties) {
    next_properties2(device, properties);
    disguise(properties->properties);
    for (auto *link = static_cast<VkBaseOutStructure *>(properties->pNext);
         link != nullptr && std::getenv("TEST_LAYER_EXACT_FLOAT16") != nullptr;
         link = link->pNext) {
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES) {
            keep_subnormal_float16(
                *reinterpret_cast<VkPhysicalDeviceFloatControlsProperties *>(link));
        } else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES) {
            keep_subnormal_float16(*reinterpret_cast<VkPhysicalDeviceVulkan12Properties *>(link));
        }
    }
}

void get_features(VkPhysicalDevice device, VkPhysicalDeviceFeatures *features) {
    next_features(device, features);
    disguise(*features);
}

void get_features2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *features) {
    next_features2(device, features);
    disguise(features->features);
    for (auto *link = static_cast<VkBaseOutStructure *>(features->pNext); link != nullptr;
         link = link->pNext) {
        if (has_least_limits() &&
            link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES) {
            reinterpret_cast<VkPhysicalDevice16BitStorageFeatures *>(link)
                ->storageBuffer16BitAccess = VK_FALSE;
        }
    }
}

VkResult list_extensions(VkPhysicalDevice device, const char *layer, uint32_t *count,
                         VkExtensionProperties *extensions) {
    if (!has_least_limits()) {
        return next_extensions(device, layer, count, extensions);
    }
    *count = 0;
    return VK_SUCCESS;
}

VkResult get_event_status(VkDevice device, VkEvent event) {
    return std::getenv("TEST_LAYER_EVENTS_ARE_SET") != nullptr
               ? VK_EVENT_SET
               : NEXT_ON(device, vkGetEventStatus)(device, event);
}

VkResult wait_for_device(VkDevice device) {
    idle_waits++;
    return NEXT_ON(device, vkDeviceWaitIdle)(device);
}

VkResult wait_for_queue(VkQueue queue) {
    idle_waits++;
    return next_queue_wait(queue);
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo *info,
                  const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
    allocations++;
    return NEXT_ON(device, vkAllocateMemory)(device, info, allocator, memory);
}

VkResult map(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
             VkMemoryMapFlags flags, void **bytes) {
    mappings++;
    return NEXT_ON(device, vkMapMemory)(device, memory, offset, size, flags, bytes);
}

void unmap(VkDevice device, VkDeviceMemory memory) {
    mappings--;
    NEXT_ON(device, vkUnmapMemory)(device, memory);
}

VkResult present(VkQueue queue, const VkPresentInfoKHR *info) {
    if (const char *path = std::getenv("TEST_LAYER_FRAMES")) {
        std::ofstream(path, std::ios::app)
            << idle_waits << " " << allocations << " " << mappings << "\n";
    }
    return next_present(queue, info);
}

/// Takes this layer's link out of the chain that the loader has put into a create info.
template <typename LayerInfo>
auto take_link(const void *chain, VkStructureType tag) {
    auto *info = static_cast<LayerInfo *>(const_cast<void *>(chain));
    while (info->sType != tag || info->function != VK_LAYER_LINK_INFO) {
        info = static_cast<LayerInfo *>(const_cast<void *>(info->pNext));
    }
    return std::exchange(info->u.pLayerInfo, info->u.pLayerInfo->pNext);
}

VkResult create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                         VkInstance *instance) {
    next_for_instance = take_link<VkLayerInstanceCreateInfo>(
                            info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                            ->pfnNextGetInstanceProcAddr;
    the_instance = VK_NULL_HANDLE;
    if (const VkResult result = NEXT(vkCreateInstance)(info, allocator, instance)) {
        return result;
    }
    the_instance = *instance;
    next_properties = NEXT(vkGetPhysicalDeviceProperties);
    next_properties2 = NEXT(vkGetPhysicalDeviceProperties2);
    next_features = NEXT(vkGetPhysicalDeviceFeatures);
    next_features2 = NEXT(vkGetPhysicalDeviceFeatures2);
    next_extensions = NEXT(vkEnumerateDeviceExtensionProperties);
    return VK_SUCCESS;
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                       const VkAllocationCallbacks *allocator, VkDevice *device) {
    const auto *link = take_link<VkLayerDeviceCreateInfo>(
        info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    next_for_device = link->pfnNextGetDeviceProcAddr;
    const auto create = reinterpret_cast<PFN_vkCreateDevice>(
        link->pfnNextGetInstanceProcAddr(VK_NULL_HANDLE, "vkCreateDevice"));
    if (const VkResult result = create(physical, info, allocator, device)) {
        return result;
    }
    next_queue_wait = NEXT_ON(*device, vkQueueWaitIdle);
    next_present = NEXT_ON(*device, vkQueuePresentKHR);
    return VK_SUCCESS;
}

using Overrides = std::map<std::string_view, PFN_vkVoidFunction>;
#define OVERRIDE(name, function)                                                                   \
    std::pair(#name, reinterpret_cast<PFN_vkVoidFunction>(PFN_##name{function}))

PFN_vkVoidFunction find_for_device(VkDevice device, const char *name) {
    const Overrides overrides{OVERRIDE(vkGetDeviceProcAddr, find_for_device),
                              OVERRIDE(vkGetEventStatus, get_event_status),
                              OVERRIDE(vkDeviceWaitIdle, wait_for_device),
                              OVERRIDE(vkQueueWaitIdle, wait_for_queue),
                              OVERRIDE(vkAllocateMemory, allocate),
                              OVERRIDE(vkMapMemory, map),
                              OVERRIDE(vkUnmapMemory, unmap),
                              OVERRIDE(vkQueuePresentKHR, present)};
    const auto own = overrides.find(name);
    return own != overrides.end() ? own->second : next_for_device(device, name);
}

PFN_vkVoidFunction find_for_instance(VkInstance instance, const char *name) {
    const Overrides overrides{OVERRIDE(vkGetInstanceProcAddr, find_for_instance),
                              OVERRIDE(vkGetDeviceProcAddr, find_for_device),
                              OVERRIDE(vkCreateInstance, create_instance),
                              OVERRIDE(vkCreateDevice, create_device),
                              OVERRIDE(vkGetPhysicalDeviceProperties, get_properties),
                              OVERRIDE(vkGetPhysicalDeviceProperties2, get_properties2),
                              OVERRIDE(vkGetPhysicalDeviceFeatures, get_features),
                              OVERRIDE(vkGetPhysicalDeviceFeatures2, get_features2),
                              OVERRIDE(vkEnumerateDeviceExtensionProperties, list_extensions)};
    if (const auto own = overrides.find(name); own != overrides.end()) {
        return own->second;
    }
    return next_for_instance != nullptr ? next_for_instance(instance, name) : nullptr;
}

}  // namespace

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = find_for_instance;
    pVersionStruct->pfnGetDeviceProcAddr = find_for_device;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
    return VK_SUCCESS;
}
