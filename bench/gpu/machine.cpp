#include "gpu/machine.h"

#include "gpu/cuda.h"
#include "gpu/process.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <lanewise/runtime.h>
#include <vulkan/vulkan_core.h>

#include <stdexcept>

namespace lanewise::bench {
namespace {

struct Answers {
    ShortText card;
    ShortText driver;
    bool is_software = false;
    ShortText cuda;
};

// Lanewise has opened the loader by the time that this is used.
#define VULKAN(function)                                                                           \
    reinterpret_cast<PFN_##function>(dlsym(dlopen("libvulkan.so.1", RTLD_NOW), #function))

void describe_vulkan_device(Answers &answers) {
    std::array<char, VK_MAX_PHYSICAL_DEVICE_NAME_SIZE> card{};
    succeed(lanewise_device_name(nullptr, card.data(), card.size()));
    answers.card.set(card.data());

    VkApplicationInfo application{};
    application.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO;
    application.apiVersion = VK_API_VERSION_1_2;
    VkInstanceCreateInfo info{};
    info.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO;
    info.pApplicationInfo = &application;
    VkInstance instance = VK_NULL_HANDLE;
    std::array<VkPhysicalDevice, 64> devices{};
    uint32_t count = devices.size();
    if (VULKAN(vkCreateInstance)(&info, nullptr, &instance) != VK_SUCCESS ||
        VULKAN(vkEnumeratePhysicalDevices)(instance, &count, devices.data()) != VK_SUCCESS) {
        throw std::runtime_error("can't list the Vulkan devices");
    }
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceDriverProperties driver{};
        driver.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES;
        VkPhysicalDeviceProperties2 device{
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver, {}};
        VULKAN(vkGetPhysicalDeviceProperties2)(devices[i], &device);
        if (answers.card.get() == device.properties.deviceName) {
            answers.driver.set(fmt::format("{} {}", driver.driverName, driver.driverInfo));
            answers.is_software = device.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
        }
    }
}

}  // namespace

Machine describe_machine() {
    const auto answers = make_shared_with_children<Answers>();
    const std::string error = run_in_child([&] { describe_vulkan_device(*answers); });
    if (!error.empty()) {
        throw std::runtime_error(error);
    }
    const std::string no_cuda = run_in_child([&] { answers->cuda.set(describe_cuda_device()); });
    if (!no_cuda.empty()) {
        fmt::print("No CUDA rows: {}.\n", no_cuda);
    }
    return {answers->card.get(), answers->driver.get(), answers->is_software, answers->cuda.get()};
}

}  // namespace lanewise::bench
