#include "runtime/vulkan.h"

namespace lanewise::runtime {
namespace {

std::string name_of(VkResult result) {
#define LANEWISE_NAME(name)                                                                        \
    case name:                                                                                     \
        return #name
    switch (result) {
        LANEWISE_NAME(VK_NOT_READY);
        LANEWISE_NAME(VK_TIMEOUT);
        LANEWISE_NAME(VK_INCOMPLETE);
        LANEWISE_NAME(VK_ERROR_OUT_OF_HOST_MEMORY);
        LANEWISE_NAME(VK_ERROR_OUT_OF_DEVICE_MEMORY);
        LANEWISE_NAME(VK_ERROR_INITIALIZATION_FAILED);
        LANEWISE_NAME(VK_ERROR_DEVICE_LOST);
        LANEWISE_NAME(VK_ERROR_MEMORY_MAP_FAILED);
        LANEWISE_NAME(VK_ERROR_LAYER_NOT_PRESENT);
        LANEWISE_NAME(VK_ERROR_EXTENSION_NOT_PRESENT);
        LANEWISE_NAME(VK_ERROR_FEATURE_NOT_PRESENT);
        LANEWISE_NAME(VK_ERROR_INCOMPATIBLE_DRIVER);
        LANEWISE_NAME(VK_ERROR_TOO_MANY_OBJECTS);
        LANEWISE_NAME(VK_ERROR_FORMAT_NOT_SUPPORTED);
        LANEWISE_NAME(VK_ERROR_INVALID_EXTERNAL_HANDLE);
        LANEWISE_NAME(VK_ERROR_INVALID_OPAQUE_CAPTURE_ADDRESS);
        LANEWISE_NAME(VK_ERROR_NOT_PERMITTED_EXT);
        LANEWISE_NAME(VK_ERROR_FRAGMENTED_POOL);
        LANEWISE_NAME(VK_ERROR_UNKNOWN);
        LANEWISE_NAME(VK_ERROR_OUT_OF_POOL_MEMORY);
        LANEWISE_NAME(VK_ERROR_FRAGMENTATION);
        LANEWISE_NAME(VK_ERROR_VALIDATION_FAILED_EXT);
        LANEWISE_NAME(VK_ERROR_INVALID_SHADER_NV);
    default:
        return "VkResult " + std::to_string(result);
    }
#undef LANEWISE_NAME
}

}  // namespace

VulkanError::VulkanError(const char *call, VkResult result)
    : Error(std::string(call) + " failed with " + name_of(result)), call_(call), result_(result) {}

}  // namespace lanewise::runtime
