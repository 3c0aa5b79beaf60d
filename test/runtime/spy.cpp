#include "spy.h"

#include <lanewise/runtime.h>
#include <lanewise/vulkan.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <mutex>

#include "support/application.h"

namespace lanewise::test {
namespace {

struct Memory {
    uint64_t size = 0;
    uint8_t *mapped = nullptr;
    std::vector<uint8_t> host_copy;
};

Spy state;
std::mutex mutex;
std::string errors;
std::map<VkDeviceMemory, Memory> memories;
bool validate = true;
bool is_discrete = false;
std::map<VkInstance, VkDebugUtilsMessengerEXT> messengers;
constexpr std::string_view subset = VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME;

/// Wraps one function. Several have the same type, so the hash of its name tells them apart.
template <uint64_t Name, typename Function>
struct Hook;

constexpr uint64_t hash_of(std::string_view name) {
    return name.empty() ? 0 : 31 * hash_of(name.substr(1)) + name[0];
}

template <uint64_t Name, typename Result, typename... Arguments>
struct Hook<Name, Result (*)(Arguments...)> {
    static inline std::string name;
    // A new device may be opened while other threads still use one that was lost.
    static inline std::atomic<Result (*)(Arguments...)> real;
    static inline Result (*replacement)(Arguments...);

    static Result call(Arguments... arguments) {
        {
            const std::lock_guard<std::mutex> lock(mutex);
            state.calls[name]++;
        }
        if constexpr (std::is_same_v<Result, VkResult>) {
            const bool may_fail =
                state.fault && name != "vkDeviceWaitIdle";  // it has the last word
            if (const VkResult result = may_fail ? state.fault(name) : VK_SUCCESS) {
                return result;
            }
        }
        return (replacement != nullptr ? replacement : real.load())(arguments...);
    }
};

#define HOOK_OF(function) Hook<hash_of(#function), PFN_##function>
#define REAL(function) HOOK_OF(function)::real.load()

VkBool32 on_message(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                    const VkDebugUtilsMessengerCallbackDataEXT *data, void *) {
    ADD_FAILURE() << data->pMessage;
    return VK_FALSE;
}

VkResult create_instance(const VkInstanceCreateInfo *wanted, const VkAllocationCallbacks *,
                         VkInstance *instance) {
    const char *layer = "VK_LAYER_KHRONOS_validation";
    std::vector<const char *> extensions(wanted->ppEnabledExtensionNames,
                                         wanted->ppEnabledExtensionNames +
                                             wanted->enabledExtensionCount);
    extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    VkInstanceCreateInfo info = *wanted;
    info.enabledLayerCount = validate ? 1 : 0;
    info.ppEnabledLayerNames = &layer;
    info.enabledExtensionCount = extensions.size();
    info.ppEnabledExtensionNames = extensions.data();
    if (const VkResult result = REAL(vkCreateInstance)(&info, nullptr, instance)) {
        return result;
    }
    auto listener = runtime::tagged<VkDebugUtilsMessengerCreateInfoEXT>(
        VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT);
    listener.messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                               VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
    listener.messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT;
    listener.pfnUserCallback = on_message;
    return reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
        system_loader()(*instance, "vkCreateDebugUtilsMessengerEXT"))(*instance, &listener, nullptr,
                                                                      &messengers[*instance]);
}

void destroy_instance(VkInstance instance, const VkAllocationCallbacks *) {
    reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(system_loader()(
        instance, "vkDestroyDebugUtilsMessengerEXT"))(instance, messengers.at(instance), nullptr);
    REAL(vkDestroyInstance)(instance, nullptr);
}

VkResult list_extensions(VkPhysicalDevice device, const char *layer, uint32_t *count,
                         VkExtensionProperties *extensions) {
    const VkResult result =
        REAL(vkEnumerateDeviceExtensionProperties)(device, layer, count, extensions);
    if (state.subset_has_events && extensions != nullptr) {
        extensions[*count] = {VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME, 1};
    }
    *count += state.subset_has_events ? 1 : 0;
    return result;
}

/// Runs `call` without the subset's features in `chain`, since the real device does not know them.
/// Returns them, or null.
VkPhysicalDevicePortabilitySubsetFeaturesKHR *without_subset(const void *chain,
                                                             const std::function<void()> &call) {
    auto *link = static_cast<VkBaseOutStructure *>(const_cast<void *>(chain));
    while (link->pNext != nullptr &&
           link->pNext->sType !=
               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR) {
        link = link->pNext;
    }
    VkBaseOutStructure *const found = link->pNext;
    link->pNext = found != nullptr ? found->pNext : nullptr;
    call();
    link->pNext = found;
    return reinterpret_cast<VkPhysicalDevicePortabilitySubsetFeaturesKHR *>(found);
}

void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties);

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                       const VkAllocationCallbacks *, VkDevice *device) {
    const auto *features = static_cast<const VkPhysicalDeviceFeatures2 *>(info->pNext);
    state.robust_access = features->features.robustBufferAccess == VK_TRUE;
    std::vector<const char *> extensions;
    std::remove_copy(info->ppEnabledExtensionNames,
                     info->ppEnabledExtensionNames + info->enabledExtensionCount,
                     std::back_inserter(extensions), subset);
    VkDeviceCreateInfo known = *info;
    known.enabledExtensionCount = extensions.size();
    known.ppEnabledExtensionNames = extensions.data();
    VkResult result = VK_SUCCESS;
    const auto *portable = without_subset(
        features, [&] { result = REAL(vkCreateDevice)(physical, &known, nullptr, device); });
    if (extensions.size() < info->enabledExtensionCount) {
        state.enabled_subset_events = portable != nullptr && portable->events == VK_TRUE;
    }
    state.devices += result == VK_SUCCESS ? 1 : 0;
    VkPhysicalDeviceProperties properties;
    get_properties(physical, &properties);
    is_discrete = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    return result;
}

void destroy_device(VkDevice device, const VkAllocationCallbacks *) {
    REAL(vkDestroyDevice)(device, nullptr);
    state.devices--;
}

VkResult wait_for_fences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all,
                         uint64_t timeout) {
    if (timeout == 0) {
        const std::lock_guard<std::mutex> lock(mutex);
        state.polls++;
    }
    return REAL(vkWaitForFences)(device, count, fences, all, timeout);
}

VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence) {
    return REAL(vkQueueSubmit)(queue, state.drop_commands ? 0 : count, batches, fence);
}

void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties) {
    REAL(vkGetPhysicalDeviceProperties)(device, properties);
    if (std::getenv("LANEWISE_TEST_DISCRETE") != nullptr) {
        properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    }
    if (state.edit_properties) {
        state.edit_properties(*properties);
    }
}

void get_features(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *features) {
    if (auto *portable = without_subset(features, [&] {
            REAL(vkGetPhysicalDeviceFeatures2)(device, features);
        })) {
        portable->events = state.subset_has_events == true ? VK_TRUE : VK_FALSE;
    }
    if (state.edit_features) {
        state.edit_features(features->features);
    }
}

void get_memory_properties(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties *properties) {
    REAL(vkGetPhysicalDeviceMemoryProperties)(device, properties);
    constexpr VkMemoryPropertyFlags unified =
        VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    for (uint32_t i = 0; i < properties->memoryTypeCount; i++) {
        VkMemoryPropertyFlags &flags = properties->memoryTypes[i].propertyFlags;
        state.unified_memory |= !is_discrete && (flags & unified) == unified;
        constexpr VkMemoryPropertyFlags mappable =
            VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
        state.mappable_device_memory |= (flags & mappable) == mappable;
        if (state.uncached_memory) {
            flags &= ~VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
        }
        if (state.incoherent_memory) {
            flags &= ~VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
        }
    }
}

VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo *info,
                         const VkAllocationCallbacks *, VkDeviceMemory *memory) {
    const VkResult result = REAL(vkAllocateMemory)(device, info, nullptr, memory);
    if (result == VK_SUCCESS) {
        memories[*memory].size = info->allocationSize;
        state.allocated_bytes += info->allocationSize;
    }
    return result;
}

void free_memory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *) {
    state.allocated_bytes -= memories.at(memory).size;
    memories.erase(memory);
    REAL(vkFreeMemory)(device, memory, nullptr);
}

VkResult map_memory(VkDevice device, VkDeviceMemory handle, VkDeviceSize offset, VkDeviceSize size,
                    VkMemoryMapFlags flags, void **mapped) {
    const VkResult result = REAL(vkMapMemory)(device, handle, offset, size, flags, mapped);
    if (result == VK_SUCCESS && state.incoherent_memory) {
        Memory &memory = memories.at(handle);
        memory.mapped = static_cast<uint8_t *>(*mapped);
        memory.host_copy.assign(memory.size, 0xcd);
        *mapped = memory.host_copy.data();
    }
    return result;
}

VkResult flush_memory(VkDevice device, uint32_t count, const VkMappedMemoryRange *range) {
    Memory &memory = memories.at(range->memory);
    std::memcpy(memory.mapped + range->offset, &memory.host_copy[range->offset], range->size);
    return REAL(vkFlushMappedMemoryRanges)(device, count, range);
}

VkResult invalidate_memory(VkDevice device, uint32_t count, const VkMappedMemoryRange *range) {
    Memory &memory = memories.at(range->memory);
    std::memcpy(&memory.host_copy[range->offset], memory.mapped + range->offset, range->size);
    return REAL(vkInvalidateMappedMemoryRanges)(device, count, range);
}

PFN_vkVoidFunction get_device_function(VkDevice device, const char *name);

template <typename Wrapper>
PFN_vkVoidFunction install(const char *name, PFN_vkVoidFunction real,
                           decltype(Wrapper::replacement) replacement) {
    static std::once_flag once;
    std::call_once(once, [&] {
        Wrapper::name = name;
        Wrapper::replacement = replacement;
    });
    Wrapper::real = reinterpret_cast<decltype(replacement)>(real);
    return reinterpret_cast<PFN_vkVoidFunction>(Wrapper::call);
}

#define HOOK(function, replacement)                                                                \
    std::pair(                                                                                     \
        #function, +[](PFN_vkVoidFunction real) {                                                  \
            return install<HOOK_OF(function)>(#function, real, replacement);                       \
        })

PFN_vkVoidFunction wrap(const char *name, PFN_vkVoidFunction real) {
    static const std::map<std::string_view, PFN_vkVoidFunction (*)(PFN_vkVoidFunction)> hooks{
        HOOK(vkAllocateCommandBuffers, nullptr),
        HOOK(vkAllocateDescriptorSets, nullptr),
        HOOK(vkAllocateMemory, allocate_memory),
        HOOK(vkBeginCommandBuffer, nullptr),
        HOOK(vkBindBufferMemory, nullptr),
        HOOK(vkCmdCopyBuffer, nullptr),
        HOOK(vkCmdDispatch, nullptr),
        HOOK(vkCmdPipelineBarrier, nullptr),
        HOOK(vkCreateBuffer, nullptr),
        HOOK(vkCreateCommandPool, nullptr),
        HOOK(vkCreateComputePipelines, nullptr),
        HOOK(vkCreateDescriptorPool, nullptr),
        HOOK(vkCreateDescriptorSetLayout, nullptr),
        HOOK(vkCreateDevice, create_device),
        HOOK(vkCreateEvent, nullptr),
        HOOK(vkCreateFence, nullptr),
        HOOK(vkCreateInstance, create_instance),
        HOOK(vkCreatePipelineCache, nullptr),
        HOOK(vkCreatePipelineLayout, nullptr),
        HOOK(vkCreateQueryPool, nullptr),
        HOOK(vkCreateShaderModule, nullptr),
        HOOK(vkDestroyDevice, destroy_device),
        HOOK(vkDestroyInstance, destroy_instance),
        HOOK(vkDestroyPipeline, nullptr),
        HOOK(vkDeviceWaitIdle, nullptr),
        HOOK(vkEndCommandBuffer, nullptr),
        HOOK(vkEnumerateDeviceExtensionProperties, list_extensions),
        HOOK(vkEnumeratePhysicalDevices, nullptr),
        HOOK(vkFlushMappedMemoryRanges, flush_memory),
        HOOK(vkFreeMemory, free_memory),
        HOOK(vkGetDeviceProcAddr, get_device_function),
        HOOK(vkGetEventStatus, nullptr),
        HOOK(vkGetFenceStatus, nullptr),
        HOOK(vkGetPhysicalDeviceFeatures2, get_features),
        HOOK(vkGetPhysicalDeviceMemoryProperties, get_memory_properties),
        HOOK(vkGetPhysicalDeviceProperties, get_properties),
        HOOK(vkGetQueryPoolResults, nullptr),
        HOOK(vkInvalidateMappedMemoryRanges, invalidate_memory),
        HOOK(vkMapMemory, map_memory),
        HOOK(vkQueueSubmit, submit),
        HOOK(vkResetCommandPool, nullptr),
        HOOK(vkResetDescriptorPool, nullptr),
        HOOK(vkResetEvent, nullptr),
        HOOK(vkResetFences, nullptr),
        HOOK(vkWaitForFences, wait_for_fences),
    };
    const auto hook = hooks.find(name);
    return real != nullptr && hook != hooks.end() ? hook->second(real) : real;
}

PFN_vkVoidFunction get_device_function(VkDevice device, const char *name) {
    return wrap(name, REAL(vkGetDeviceProcAddr)(device, name));
}

}  // namespace

PFN_vkVoidFunction spied_loader(VkInstance instance, const char *name) {
    return wrap(name, system_loader()(instance, name));
}

void RuntimeTest::SetUp() {
    ASSERT_EQ(lanewise_vulkan_set_loader(spied_loader), 0);
    setenv("VK_LAYER_ENABLES",
           "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:"
           "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT",
           1);
    halide_set_error_handler([](void *, const char *message) {
        const std::lock_guard<std::mutex> lock(mutex);
        errors += message;
    });
}

void RuntimeTest::TearDown() {
    state.fault = nullptr;
    release_device();
    EXPECT_EQ(take_errors(), "");
    EXPECT_EQ(state.devices, 0);
    EXPECT_EQ(state.allocated_bytes, 0U);
    state = {};
    for (const std::string &name : variables_) {
        unsetenv(name.c_str());
    }
}

Spy &RuntimeTest::spy() {
    return state;
}

void RuntimeTest::set(const char *name, const char *value) {
    setenv(name, value, 1);
    variables_.emplace_back(name);
}

std::string RuntimeTest::take_errors() {
    const std::lock_guard<std::mutex> lock(mutex);
    return std::exchange(errors, "");
}

void RuntimeTest::in_new_process(Validation validation, const std::function<void()> &body) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");  // which starts the program again
    const auto run = [&] {
        validate = validation == Validation::On;
        body();
        EXPECT_EQ(take_errors(), "");
        const testing::TestResult &result =
            *testing::UnitTest::GetInstance()->current_test_info()->result();
        for (int i = 0; i < result.total_part_count(); i++) {
            std::cerr << result.GetTestPartResult(i);
        }
        std::exit(HasFailure() ? 1 : 0);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "^$");
}

void RuntimeTest::release_device() {
    halide_device_release(nullptr, lanewise_device_interface());
}

}  // namespace lanewise::test
