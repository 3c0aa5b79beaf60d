#include "runtime/instance.h"

#include <algorithm>
#include <string_view>

namespace lanewise::runtime {
namespace {

constexpr uint32_t newest_minor = 3;

VkInstance create_instance(PFN_vkGetInstanceProcAddr loader) {
    const auto list = LANEWISE_LOAD(loader, nullptr, vkEnumerateInstanceExtensionProperties);
    const auto offered = enumerate<VkExtensionProperties>(
        "vkEnumerateInstanceExtensionProperties",
        [&](uint32_t *count, VkExtensionProperties *items) { return list(nullptr, count, items); });

    auto application = tagged<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
    application.pEngineName = "Lanewise";
    application.apiVersion = VK_MAKE_API_VERSION(0, 1, newest_minor, 0);
    auto info = tagged<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    info.pApplicationInfo = &application;

    // Without this, the loader hides the drivers that implement only a subset, such as MoltenVK.
    const char *const portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
    if (std::any_of(offered.begin(), offered.end(), [&](const VkExtensionProperties &extension) {
            return std::string_view(extension.extensionName) == portability;
        })) {
        info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
        info.enabledExtensionCount = 1;
        info.ppEnabledExtensionNames = &portability;
    }
    VkInstance instance = VK_NULL_HANDLE;
    check_for_driver("vkCreateInstance",
                     LANEWISE_LOAD(loader, nullptr, vkCreateInstance)(&info, nullptr, &instance));
    return instance;
}

VkInstance checked_instance(PFN_vkGetInstanceProcAddr loader, VkInstance handle,
                            uint32_t api_version) {
    if (loader == nullptr || handle == VK_NULL_HANDLE) {
        fail(loader == nullptr ? "get_instance_proc_addr" : "instance", " is null");
    }
    if (api_version < VK_API_VERSION_1_1) {
        fail("api_version is ", api_version,
             ", but Lanewise needs an instance of Vulkan 1.1 or "
             "later. Give the apiVersion of your VkApplicationInfo");
    }
    return handle;
}

}  // namespace

void check_for_driver(const char *call, VkResult result) {
    // The first is the loader's answer to no driver, the second to drivers with no device.
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER || result == VK_ERROR_INITIALIZATION_FAILED) {
        fail("found no Vulkan device: ", VulkanError(call, result).what(), install_a_driver);
    }
    check(call, result);
}

Instance::Instance(PFN_vkGetInstanceProcAddr loader)
    : is_own_(true), minor_version_(newest_minor), handle_(create_instance(loader)),
      vk(loader, handle_) {}

Instance::Instance(PFN_vkGetInstanceProcAddr loader, VkInstance handle, uint32_t api_version)
    : is_own_(false), minor_version_(std::min(VK_API_VERSION_MINOR(api_version), newest_minor)),
      handle_(checked_instance(loader, handle, api_version)), vk(loader, handle_) {}

Instance::~Instance() {
    if (is_own_) {
        vk.vkDestroyInstance(handle_, nullptr);
    }
}

std::vector<VkPhysicalDevice> Instance::physical_devices() const {
    return enumerate<VkPhysicalDevice>(
        "vkEnumeratePhysicalDevices", [&](uint32_t *count, VkPhysicalDevice *items) {
            return vk.vkEnumeratePhysicalDevices(handle_, count, items);
        });
}

}  // namespace lanewise::runtime
