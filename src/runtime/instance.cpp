#include "runtime/instance.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <string_view>

#include "table/kernel_table.h"

namespace lanewise::runtime {
namespace {

constexpr uint32_t newest_minor = 3;
constexpr const char *install_a_driver =
    ". Install your GPU's Vulkan driver, or a software one (Debian: mesa-vulkan-drivers)";

/// The first of these is the loader's answer to no driver, the second to drivers with no device.
void check_for_driver(const char *call, VkResult result) {
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER || result == VK_ERROR_INITIALIZATION_FAILED) {
        fail("found no Vulkan device: ", VulkanError(call, result).what(), install_a_driver);
    }
    check(call, result);
}

/// Runs Vulkan's two-call idiom for a list, again if the list grows in between.
template <typename Item, typename Query>
std::vector<Item> enumerate(const char *call, const Query &query) {
    std::vector<Item> items;
    VkResult result = VK_INCOMPLETE;
    while (result == VK_INCOMPLETE) {
        uint32_t count = 0;
        check_for_driver(call, query(&count, nullptr));
        items.resize(count);
        result = count > 0 ? query(&count, items.data()) : VK_SUCCESS;
        items.resize(count);
    }
    check_for_driver(call, result);
    return items;
}

class Extensions {
public:
    explicit Extensions(VkPhysicalDevice device)
        : all_(enumerate<VkExtensionProperties>("vkEnumerateDeviceExtensionProperties",
                                                [&](uint32_t *count, VkExtensionProperties *items) {
                                                    return vkEnumerateDeviceExtensionProperties(
                                                        device, nullptr, count, items);
                                                })) {}

    bool has(std::string_view name) const {
        return std::any_of(all_.begin(), all_.end(),
                           [&](const auto &extension) { return name == extension.extensionName; });
    }

private:
    std::vector<VkExtensionProperties> all_;
};

DeviceKind kind_of(VkPhysicalDeviceType type) {
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        return DeviceKind::Discrete;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
        return DeviceKind::Integrated;
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:
        return DeviceKind::Virtual;
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
        return DeviceKind::Software;
    default:
        return DeviceKind::Other;
    }
}

SubgroupSizes subgroup_sizes(VkPhysicalDevice device, uint32_t features) {
    auto properties =
        tagged<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
    auto usual = tagged<VkPhysicalDeviceSubgroupProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
    auto range = tagged<VkPhysicalDeviceSubgroupSizeControlProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
    properties.pNext = &usual;
    usual.pNext = (features & table::SubgroupSizeControl) != 0 ? &range : nullptr;
    vkGetPhysicalDeviceProperties2(device, &properties);
    if ((range.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) {
        return {usual.subgroupSize, 0, 0};
    }
    return {usual.subgroupSize, range.minSubgroupSize, range.maxSubgroupSize};
}

std::optional<Adapter> describe(VkPhysicalDevice device) {
    VkPhysicalDeviceProperties basics;
    vkGetPhysicalDeviceProperties(device, &basics);

    uint32_t family_count = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(device, &family_count, nullptr);
    std::vector<VkQueueFamilyProperties> families(family_count);
    vkGetPhysicalDeviceQueueFamilyProperties(device, &family_count, families.data());
    const auto find_family = [&](VkQueueFlags excluded) {
        return std::find_if(families.begin(), families.end(), [&](const auto &candidate) {
            return (candidate.queueFlags & (VK_QUEUE_COMPUTE_BIT | excluded)) ==
                   VK_QUEUE_COMPUTE_BIT;
        });
    };
    // On NVIDIA's GPUs, a queue without graphics starts workgroups faster.
    const auto compute_only = find_family(VK_QUEUE_GRAPHICS_BIT);
    const auto family = compute_only != families.end() ? compute_only : find_family(0);
    if (basics.apiVersion < VK_API_VERSION_1_1 || family == families.end()) {
        return std::nullopt;
    }

    const Extensions extensions(device);
    auto properties =
        tagged<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
    auto sizes = tagged<VkPhysicalDeviceMaintenance3Properties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES);
    auto push = tagged<VkPhysicalDevicePushDescriptorPropertiesKHR>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PUSH_DESCRIPTOR_PROPERTIES_KHR);
    auto buffers = tagged<VkPhysicalDeviceMaintenance4Properties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES);
    buffers.maxBufferSize = UINT64_MAX;
    const uint32_t minor = std::min(VK_API_VERSION_MINOR(basics.apiVersion), newest_minor);
    properties.pNext = &sizes;
    if (extensions.has(VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME)) {
        push.pNext = std::exchange(properties.pNext, &push);
    }
    if (minor >= 3) {
        buffers.pNext = std::exchange(properties.pNext, &buffers);
    }
    vkGetPhysicalDeviceProperties2(device, &properties);

    auto chain = std::make_unique<FeatureChain>(
        minor, [&](std::string_view name) { return extensions.has(name); });
    const uint32_t features = chain->query(device);
    return Adapter{device,
                   {basics.deviceName, kind_of(basics.deviceType), minor, features},
                   basics.limits,
                   std::min(sizes.maxMemoryAllocationSize, buffers.maxBufferSize),
                   push.maxPushDescriptors,
                   static_cast<uint32_t>(family - families.begin()),
                   family->timestampValidBits,
                   subgroup_sizes(device, features),
                   std::string_view(basics.deviceName).substr(0, 8) == "llvmpipe",
                   std::move(chain)};
}

std::string lower_case(std::string text) {
    std::transform(text.begin(), text.end(), text.begin(),
                   [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
    return text;
}

}  // namespace

Instance::Instance() {
    if (vkGetInstanceProcAddr == nullptr && volkInitialize() != VK_SUCCESS) {
        fail("can't open the Vulkan loader, libvulkan.so.1. Install it (Debian: libvulkan1)");
    }
    auto application = tagged<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
    application.pEngineName = "Lanewise";
    application.apiVersion = VK_MAKE_API_VERSION(0, 1, newest_minor, 0);
    auto info = tagged<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    info.pApplicationInfo = &application;
    VkInstance instance = VK_NULL_HANDLE;
    check_for_driver("vkCreateInstance", vkCreateInstance(&info, nullptr, &instance));
    volkLoadInstanceOnly(instance);
    handle_.reset(instance);
}

std::vector<Adapter> Instance::adapters() const {
    std::vector<Adapter> adapters;
    for (VkPhysicalDevice device : enumerate<VkPhysicalDevice>(
             "vkEnumeratePhysicalDevices", [&](uint32_t *count, VkPhysicalDevice *items) {
                 return vkEnumeratePhysicalDevices(handle_.get(), count, items);
             })) {
        if (std::optional<Adapter> adapter = describe(device)) {
            adapters.push_back(std::move(*adapter));
        }
    }
    if (adapters.empty()) {
        fail("found no device with Vulkan 1.1 and a compute queue", install_a_driver);
    }
    return adapters;
}

size_t choose_device(const std::vector<DeviceInfo> &devices, const std::string &wanted) {
    // A short number is only ever an index, or "1" would match most names. "4090" is a name.
    const bool is_index = !wanted.empty() && wanted.size() <= 2 &&
                          wanted.find_first_not_of("0123456789") == std::string::npos;
    std::optional<size_t> best;
    std::string choices;
    for (size_t i = 0; i < devices.size(); i++) {
        const bool matches =
            is_index ? std::stoul(wanted) == i
                     : lower_case(devices[i].name).find(lower_case(wanted)) != std::string::npos;
        if (matches && (!best || devices[i].kind > devices[*best].kind)) {
            best = i;
        }
        choices += (i == 0 ? "" : "; ") + std::to_string(i) + ": " + devices[i].name;
    }
    if (!best) {
        fail("LANEWISE_DEVICE is \"", wanted, "\", which matches no device. The choices are ",
             choices);
    }
    return *best;
}

}  // namespace lanewise::runtime
