#include "runtime/adapter.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <string_view>

#include "table/features.h"

namespace lanewise::runtime {
namespace {

class Extensions {
public:
    Extensions(const Instance &instance, VkPhysicalDevice device)
        : all_(enumerate<VkExtensionProperties>(
              "vkEnumerateDeviceExtensionProperties",
              [&](uint32_t *count, VkExtensionProperties *items) {
                  return instance.vk.vkEnumerateDeviceExtensionProperties(device, nullptr, count,
                                                                          items);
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

std::vector<VkQueueFamilyProperties> queue_families(const Instance &instance,
                                                    VkPhysicalDevice device) {
    uint32_t count = 0;
    instance.vk.vkGetPhysicalDeviceQueueFamilyProperties(device, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    instance.vk.vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families.data());
    return families;
}

std::optional<uint32_t> best_family(const std::vector<VkQueueFamilyProperties> &families) {
    // On NVIDIA's GPUs, a queue without graphics starts workgroups faster.
    for (const VkQueueFlags excluded : {VkQueueFlags{VK_QUEUE_GRAPHICS_BIT}, VkQueueFlags{0}}) {
        for (uint32_t i = 0; i < families.size(); i++) {
            if ((families[i].queueFlags & (VK_QUEUE_COMPUTE_BIT | excluded)) ==
                VK_QUEUE_COMPUTE_BIT) {
                return i;
            }
        }
    }
    return std::nullopt;
}

/// Fills in the limits that VkPhysicalDeviceProperties lacks.
void query_further_limits(Adapter &adapter, const Extensions &extensions) {
    auto properties =
        tagged<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
    auto sizes = tagged<VkPhysicalDeviceMaintenance3Properties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES);
    auto subgroups = tagged<VkPhysicalDeviceSubgroupProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
    auto push = tagged<VkPhysicalDevicePushDescriptorPropertiesKHR>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PUSH_DESCRIPTOR_PROPERTIES_KHR);
    auto buffers = tagged<VkPhysicalDeviceMaintenance4Properties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES);
    auto control = tagged<VkPhysicalDeviceSubgroupSizeControlProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
    auto floats = tagged<VkPhysicalDeviceFloatControlsProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES);
    auto driver = tagged<VkPhysicalDeviceDriverProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
    const bool has_1_2 = adapter.info.vulkan_minor >= 2;
    adapter.needs_float_controls_extension =
        !has_1_2 && extensions.has(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME);
    buffers.maxBufferSize = UINT64_MAX;
    const auto ask_for = [&](auto &structure, bool is_known) {
        if (is_known) {
            structure.pNext = std::exchange(properties.pNext, &structure);
        }
    };
    ask_for(sizes, true);
    ask_for(subgroups, true);
    ask_for(floats, has_1_2 || adapter.needs_float_controls_extension);
    ask_for(driver, has_1_2 || extensions.has(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME));
    ask_for(push, extensions.has(VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME));
    ask_for(buffers, adapter.info.vulkan_minor >= 3);
    ask_for(control, (adapter.info.features & table::SubgroupSizeControl) != 0);
    adapter.instance->vk.vkGetPhysicalDeviceProperties2(adapter.handle, &properties);

    adapter.max_buffer_bytes = std::min(sizes.maxMemoryAllocationSize, buffers.maxBufferSize);
    adapter.max_push_descriptors = push.maxPushDescriptors;
    adapter.subgroups.usual_size = subgroups.subgroupSize;
    if ((control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0) {
        adapter.subgroups.least_size = control.minSubgroupSize;
        adapter.subgroups.most_size = control.maxSubgroupSize;
        adapter.subgroups.most_in_a_block = control.maxComputeWorkgroupSubgroups;
    }
    if ((subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0) {
        adapter.subgroup_operations = subgroups.supportedOperations;
    }
    adapter.float_controls = FloatControls(floats, adapter.info.features);
    // NVIDIA rounds to even anyway. If it is asked to, it also makes each quotient exact, slowly.
    adapter.needless_float_controls =
        driver.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY ? uint32_t{table::RoundToEven} : 0;
    // Vulkan has no way to ask. We have measured the first, and Metal promises it for the second.
    adapter.fuses_multiply_add = driver.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY ||
                                 driver.driverID == VK_DRIVER_ID_MOLTENVK;
}

std::vector<MatrixShape> matrix_shapes(const Adapter &adapter) {
    const auto query = adapter.instance->vk.vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR;
    if ((adapter.info.features & table::Matrices) == 0 || query == nullptr) {
        return {};
    }
    std::vector<MatrixShape> shapes;
    for (const VkCooperativeMatrixPropertiesKHR &known :
         enumerate<VkCooperativeMatrixPropertiesKHR>(
             "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR",
             [&](uint32_t *count, VkCooperativeMatrixPropertiesKHR *items) {
                 std::fill_n(items, *count,
                             tagged<VkCooperativeMatrixPropertiesKHR>(
                                 VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR));
                 return query(adapter.handle, count, items);
             })) {
        if (known.scope == VK_SCOPE_SUBGROUP_KHR && known.saturatingAccumulation == VK_FALSE &&
            known.CType == known.ResultType) {
            using table::Component;
            shapes.push_back(
                {{static_cast<Component>(known.AType), static_cast<Component>(known.BType)},
                 static_cast<Component>(known.CType),
                 known.MSize,
                 known.NSize,
                 known.KSize});
        }
    }
    return shapes;
}

/// Adds the features that no structure enables.
void derive_features(Adapter &adapter) {
    uint32_t &features = adapter.info.features;
    if ((features & table::Float16) != 0 && adapter.float_controls.has_exact_float16()) {
        features |= table::ExactFloat16;
    }
    // NVIDIA's GPUs compute them in 32 bits, and clean up after each operation.
    constexpr uint32_t nvidia = 0x10de;
    if ((features & table::Int16) != 0 && adapter.properties.vendorID != nvidia) {
        features |= table::FastInt16;
    }
    const auto has_operations = [&](VkSubgroupFeatureFlags flags) {
        return ((flags | VK_SUBGROUP_FEATURE_BASIC_BIT) & ~adapter.subgroup_operations) == 0;
    };
    if (has_operations(VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT)) {
        features |= table::SubgroupShuffles;
    }
    if (has_operations(VK_SUBGROUP_FEATURE_VOTE_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT)) {
        features |= table::SubgroupArithmetic;
    }
}

/// Only a driver of the portability subset may lack them.
bool has_events(const Adapter &adapter) {
    const std::vector<const char *> &extensions = adapter.features->extensions();
    return (adapter.info.features & table::PortableEvents) != 0 ||
           std::find(extensions.begin(), extensions.end(),
                     std::string_view(VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME)) ==
               extensions.end();
}

std::optional<Adapter> describe(const std::shared_ptr<const Instance> &instance,
                                VkPhysicalDevice device) {
    Adapter adapter{};
    adapter.instance = instance;
    adapter.handle = device;
    instance->vk.vkGetPhysicalDeviceProperties(device, &adapter.properties);
    const VkPhysicalDeviceProperties &basics = adapter.properties;
    const std::vector<VkQueueFamilyProperties> families = queue_families(*instance, device);
    const std::optional<uint32_t> family = best_family(families);
    if (basics.apiVersion < VK_API_VERSION_1_1 || !family) {
        return std::nullopt;
    }
    adapter.queue_family = *family;
    adapter.timestamp_bits = families[*family].timestampValidBits;

    const Extensions extensions(*instance, device);
    const uint32_t minor =
        std::min(VK_API_VERSION_MINOR(basics.apiVersion), instance->minor_version());
    adapter.features = std::make_shared<FeatureChain>(
        minor, [&](std::string_view name) { return extensions.has(name); });
    instance->vk.vkGetPhysicalDeviceFeatures2(device, &adapter.features->head());
    adapter.has_robust_access = adapter.features->head().features.robustBufferAccess == VK_TRUE;
    adapter.info = {basics.deviceName, kind_of(basics.deviceType), minor,
                    adapter.features->keep_known_features()};
    adapter.has_events = has_events(adapter);
    adapter.cuts_loops_short = adapter.info.name.rfind("llvmpipe", 0) == 0;
    query_further_limits(adapter, extensions);
    adapter.subgroups.matrices = matrix_shapes(adapter);
    derive_features(adapter);
    return adapter;
}

std::string lower_case(std::string text) {
    std::transform(text.begin(), text.end(), text.begin(),
                   [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
    return text;
}

}  // namespace

std::vector<const char *> Adapter::extensions() const {
    std::vector<const char *> names = features->extensions();
    if (max_push_descriptors > 0) {
        names.push_back(VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME);
    }
    if (needs_float_controls_extension) {
        names.push_back(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME);
    }
    return names;
}

std::vector<Adapter> adapters_of(const std::shared_ptr<const Instance> &instance) {
    std::vector<Adapter> adapters;
    for (VkPhysicalDevice device : instance->physical_devices()) {
        if (std::optional<Adapter> adapter = describe(instance, device)) {
            adapters.push_back(std::move(*adapter));
        }
    }
    if (adapters.empty()) {
        fail("found no device with Vulkan 1.1 and a compute queue", install_a_driver);
    }
    return adapters;
}

Adapter adapter_of(const std::shared_ptr<const Instance> &instance, VkPhysicalDevice device) {
    if (device == VK_NULL_HANDLE) {
        fail("physical_device is null");
    }
    std::optional<Adapter> adapter = describe(instance, device);
    if (!adapter) {
        fail("the device lacks Vulkan 1.1 or a compute queue, and Lanewise needs both");
    }
    return std::move(*adapter);
}

void restrict_adapter(Adapter &adapter, const VkDeviceCreateInfo &enabled, uint32_t queue_family) {
    const std::vector<VkQueueFamilyProperties> families =
        queue_families(*adapter.instance, adapter.handle);
    if (queue_family >= families.size() ||
        (families[queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
        fail("queue_family is ", queue_family, ", which is no family of compute queues on ",
             adapter.info.name, ". Family ", adapter.queue_family, " is one");
    }
    adapter.queue_family = queue_family;
    adapter.timestamp_bits = families[queue_family].timestampValidBits;
    adapter.info.features &= features_enabled_by(enabled);
    adapter.has_events = has_events(adapter);
    if ((adapter.info.features & table::SubgroupSizeControl) == 0) {
        adapter.subgroups.least_size = adapter.subgroups.most_size = 0;
    }
    const auto is_enabled = [&](std::string_view extension) {
        const char *const *names = enabled.ppEnabledExtensionNames;
        return std::count(names, names + enabled.enabledExtensionCount, extension) != 0;
    };
    if (!is_enabled(VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME)) {
        adapter.max_push_descriptors = 0;
    }
    if (adapter.needs_float_controls_extension &&
        !is_enabled(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME)) {
        adapter.float_controls = {};
    }
    derive_features(adapter);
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
        fail("LANEWISE_DEVICE, or the setting \"device\", is \"", wanted,
             "\", which matches no device. The choices are ", choices);
    }
    return *best;
}

}  // namespace lanewise::runtime
