#include "gpu.h"

#include <lanewise/vulkan.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace viewer {
namespace {

constexpr uint32_t api_version = VK_API_VERSION_1_1;

}  // namespace

void check(VkResult result, const char *what) {
    if (result != VK_SUCCESS) {
        throw std::runtime_error(std::string("can't ") + what + ": VkResult " +
                                 std::to_string(result));
    }
}

void check_lanewise(int result) {
    if (result != 0) {
        throw std::runtime_error(lanewise_vulkan_error());
    }
}

Gpu::Gpu(GLFWwindow *window) {
    create_instance();
    check(glfwCreateWindowSurface(instance, window, nullptr, &surface), "draw on the window");
    choose_device();
    create_and_lend_device();
}

Gpu::~Gpu() {
    lanewise_vulkan_close(nullptr);
    vkDestroyDevice(device, nullptr);
    vkDestroySurfaceKHR(instance, surface, nullptr);
    vkDestroyInstance(instance, nullptr);
}

void Gpu::create_instance() {
    uint32_t count = 0;
    const char **for_windows = glfwGetRequiredInstanceExtensions(&count);
    if (for_windows == nullptr) {
        throw std::runtime_error("no Vulkan driver can draw on a window. Install your GPU's, or a "
                                 "software one (Debian: mesa-vulkan-drivers)");
    }
    std::vector<const char *> extensions(for_windows, for_windows + count);
    auto application = blank<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
    application.apiVersion = api_version;
    auto info = blank<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
#ifdef __APPLE__
    extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
#endif
    info.pApplicationInfo = &application;
    info.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
    info.ppEnabledExtensionNames = extensions.data();
    check(vkCreateInstance(&info, nullptr, &instance), "create a Vulkan instance");
}

/// Takes the first queue that can both compute and present.
void Gpu::choose_device() {
    uint32_t count = 0;
    check(vkEnumeratePhysicalDevices(instance, &count, nullptr), "list the devices");
    std::vector<VkPhysicalDevice> candidates(count);
    check(vkEnumeratePhysicalDevices(instance, &count, candidates.data()), "list the devices");
    for (VkPhysicalDevice candidate : candidates) {
        vkGetPhysicalDeviceQueueFamilyProperties(candidate, &count, nullptr);
        std::vector<VkQueueFamilyProperties> families(count);
        vkGetPhysicalDeviceQueueFamilyProperties(candidate, &count, families.data());
        for (queue_family = 0; queue_family < count; queue_family++) {
            VkBool32 presents = VK_FALSE;
            vkGetPhysicalDeviceSurfaceSupportKHR(candidate, queue_family, surface, &presents);
            if (presents == VK_TRUE &&
                (families[queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) {
                physical_device = candidate;
                return;
            }
        }
    }
    throw std::runtime_error("no device has a queue that can both compute and present");
}

void Gpu::create_and_lend_device() {
    lanewise_vulkan_requirements_t *needs = nullptr;
    check_lanewise(lanewise_vulkan_get_requirements(vkGetInstanceProcAddr, instance, api_version,
                                                    physical_device, &needs));
    std::vector<const char *> extensions(needs->extensions,
                                         needs->extensions + needs->extension_count);
    extensions.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue_info{
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, queue_family, 1, &priority};
    auto info = blank<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    info.pNext = needs->features;
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &queue_info;
    info.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
    info.ppEnabledExtensionNames = extensions.data();
    check(vkCreateDevice(physical_device, &info, nullptr, &device), "create the device");
    vkGetDeviceQueue(device, queue_family, 0, &queue);

    // Only one thread submits work, so the queue needs no lock.
    lanewise_vulkan_device_t loan{};
    loan.size = sizeof loan;
    loan.get_instance_proc_addr = vkGetInstanceProcAddr;
    loan.instance = instance;
    loan.api_version = api_version;
    loan.physical_device = physical_device;
    loan.device = device;
    loan.create_info = &info;
    loan.queue = queue;
    loan.queue_family = queue_family;
    check_lanewise(lanewise_vulkan_adopt(nullptr, &loan));
    lanewise_vulkan_free_requirements(needs);
}

}  // namespace viewer
