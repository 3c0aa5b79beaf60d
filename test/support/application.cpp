#include "application.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#define FROM(loader, name) reinterpret_cast<PFN_##name>((loader)(instance_, #name))
#define VK(name) FROM(system_loader(), name)
#define CHECKED(name, ...) require(#name, VK(name)(__VA_ARGS__))

namespace lanewise::test {
namespace {

constexpr uint32_t application_version = VK_API_VERSION_1_3;
constexpr auto descriptor_handle = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;

void require(const char *call, VkResult result) {
    if (result != VK_SUCCESS) {
        throw std::runtime_error(std::string(call) + " gave " + std::to_string(result));
    }
}

template <typename Structure>
Structure blank(VkStructureType tag) {
    Structure structure{};
    structure.sType = tag;
    return structure;
}

}  // namespace

PFN_vkGetInstanceProcAddr system_loader() {
#ifdef _WIN32
    static const auto entry = reinterpret_cast<PFN_vkVoidFunction>(
        GetProcAddress(LoadLibraryA("vulkan-1.dll"), "vkGetInstanceProcAddr"));
#else
    static void *const entry = dlsym(dlopen("libvulkan.so.1", RTLD_NOW), "vkGetInstanceProcAddr");
#endif
    return reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
}

void expect_success(int result) {
    if (result != 0) {
        throw std::runtime_error(lanewise_vulkan_error());
    }
}

Application::Application(const Options &options) : loader_(options.loader) {
    create_instance();
    create_device(options);
    VK(vkGetDeviceQueue)(device_, queue_family_, 0, &queue_);
    auto pool = blank<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    pool.queueFamilyIndex = queue_family_;
    CHECKED(vkCreateCommandPool, device_, &pool, nullptr, &commands_);
}

void Application::create_instance() {
    auto application = blank<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
    application.apiVersion = application_version;
    auto info = blank<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    info.pApplicationInfo = &application;
    const char *const portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
    const auto create = FROM(loader_, vkCreateInstance);
    if (create(&info, nullptr, &instance_) != VK_SUCCESS) {
        info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
        info.enabledExtensionCount = 1;
        info.ppEnabledExtensionNames = &portability;
        require("vkCreateInstance", create(&info, nullptr, &instance_));
    }
    uint32_t count = 1;
    const VkResult result = VK(vkEnumeratePhysicalDevices)(instance_, &count, &physical_device_);
    require("vkEnumeratePhysicalDevices", result == VK_INCOMPLETE ? VK_SUCCESS : result);
}

void Application::create_device(const Options &options) {
    std::vector<VkQueueFamilyProperties> families(16);
    auto count = static_cast<uint32_t>(families.size());
    VK(vkGetPhysicalDeviceQueueFamilyProperties)(physical_device_, &count, families.data());
    while ((families.at(queue_family_).queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
        queue_family_++;
    }

    basic_features_ =
        blank<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    VkPhysicalDeviceFeatures2 *features = &basic_features_;
    if (options.enables_requirements) {
        expect_success(lanewise_vulkan_get_requirements(loader_, instance_, application_version,
                                                        physical_device_, &requirements_));
        features = requirements_->features;
        extensions_.assign(requirements_->extensions,
                           requirements_->extensions + requirements_->extension_count);
    }
    // So that an access outside a bound range gives a wrong result.
    features->features.robustBufferAccess = VK_TRUE;
    if (options.shares_file_descriptors) {
        extensions_.push_back(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
    }
    VkPhysicalDeviceProperties properties;
    VK(vkGetPhysicalDeviceProperties)(physical_device_, &properties);
    if (properties.apiVersion >= VK_API_VERSION_1_2) {
        timelines_ = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES,
                      features->pNext, VK_TRUE};
        features->pNext = &timelines_;
    }

    static const float priority = 1;
    const VkDeviceQueueCreateInfo queue{
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, queue_family_, 1, &priority};
    create_info_ = blank<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    create_info_.pNext = features;
    create_info_.enabledExtensionCount = static_cast<uint32_t>(extensions_.size());
    create_info_.ppEnabledExtensionNames = extensions_.data();
    VkDeviceCreateInfo info = create_info_;
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &queue;
    CHECKED(vkCreateDevice, physical_device_, &info, nullptr, &device_);
}

Application::~Application() {
    std::for_each(borrowers_.begin(), borrowers_.end(), lanewise_vulkan_close);
    VK(vkDeviceWaitIdle)(device_);
    for (const Buffer &buffer : buffers_) {
        VK(vkDestroyBuffer)(device_, buffer.handle, nullptr);
        VK(vkFreeMemory)(device_, buffer.memory, nullptr);
    }
    for (VkSemaphore semaphore : semaphores_) {
        VK(vkDestroySemaphore)(device_, semaphore, nullptr);
    }
    VK(vkDestroyCommandPool)(device_, commands_, nullptr);
    VK(vkDestroyDevice)(device_, nullptr);
    FROM(loader_, vkDestroyInstance)(instance_, nullptr);
    lanewise_vulkan_free_requirements(requirements_);
}

lanewise_vulkan_device_t Application::description() {
    const auto lock = [](void *self) {
        auto &application = *static_cast<Application *>(self);
        application.queue_mutex_.lock();
        application.times_locked++;
        application.is_locked = true;
    };
    const auto unlock = [](void *self) {
        auto &application = *static_cast<Application *>(self);
        application.is_locked = false;
        application.queue_mutex_.unlock();
    };
    return {sizeof(lanewise_vulkan_device_t),
            loader_,
            instance_,
            application_version,
            physical_device_,
            device_,
            &create_info_,
            queue_,
            queue_family_,
            lock,
            unlock,
            this};
}

void Application::lend_to(void *user_context) {
    const lanewise_vulkan_device_t device = description();
    expect_success(lanewise_vulkan_adopt(user_context, &device));
    borrowers_.push_back(user_context);
}

Application::Buffer Application::make_buffer(uint64_t size, Memory kind, int imported_descriptor) {
    const VkExternalMemoryBufferCreateInfo external{
        VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr, descriptor_handle};
    auto info = blank<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    info.pNext = kind == Memory::Exported ? &external : nullptr;
    info.size = size;
    info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    Buffer &buffer = buffers_.emplace_back();
    CHECKED(vkCreateBuffer, device_, &info, nullptr, &buffer.handle);

    VkMemoryRequirements needs;
    VK(vkGetBufferMemoryRequirements)(device_, buffer.handle, &needs);
    VkPhysicalDeviceMemoryProperties memory;
    VK(vkGetPhysicalDeviceMemoryProperties)(physical_device_, &memory);
    const VkMemoryPropertyFlags wanted =
        kind == Memory::Mapped
            ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
            : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, 0};
    uint32_t &type = allocation.memoryTypeIndex;
    while ((needs.memoryTypeBits >> type & 1) == 0 ||
           (memory.memoryTypes[type].propertyFlags & wanted) != wanted) {
        type++;
    }
    const VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                              nullptr, descriptor_handle};
    const VkImportMemoryFdInfoKHR imported{VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, nullptr,
                                           descriptor_handle, imported_descriptor};
    if (kind == Memory::Exported) {
        allocation.pNext =
            imported_descriptor >= 0 ? static_cast<const void *>(&imported) : &exported;
    }
    CHECKED(vkAllocateMemory, device_, &allocation, nullptr, &buffer.memory);
    CHECKED(vkBindBufferMemory, device_, buffer.handle, buffer.memory, 0);
    if (kind == Memory::Mapped) {
        CHECKED(vkMapMemory, device_, buffer.memory, 0, size, 0,
                reinterpret_cast<void **>(&buffer.bytes));
    }
    return buffer;
}

int Application::export_descriptor(const Buffer &buffer) {
    const VkMemoryGetFdInfoKHR info{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr,
                                    buffer.memory, descriptor_handle};
    int descriptor = -1;
    CHECKED(vkGetMemoryFdKHR, device_, &info, &descriptor);
    return descriptor;
}

VkSemaphore Application::make_semaphore(bool is_timeline) {
    const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                         VK_SEMAPHORE_TYPE_TIMELINE, 0};
    const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                     is_timeline ? &type : nullptr, 0};
    CHECKED(vkCreateSemaphore, device_, &info, nullptr, &semaphores_.emplace_back());
    return semaphores_.back();
}

void Application::copy(const lanewise_vulkan_range_t &from, const lanewise_vulkan_range_t &to,
                       VkSemaphore wait, VkSemaphore signal) {
    const VkCommandBufferAllocateInfo allocation{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 nullptr, commands_,
                                                 VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    CHECKED(vkAllocateCommandBuffers, device_, &allocation, &commands);
    const auto begin = blank<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    CHECKED(vkBeginCommandBuffer, commands, &begin);
    const VkBufferCopy region{from.offset, to.offset, from.size};
    VK(vkCmdCopyBuffer)(commands, from.buffer, to.buffer, 1, &region);
    const VkMemoryBarrier for_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                   VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    const auto barrier = VK(vkCmdPipelineBarrier);
    barrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &for_host,
            0, nullptr, 0, nullptr);
    CHECKED(vkEndCommandBuffer, commands);

    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VkSubmitInfo info{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            nullptr,
                            wait != VK_NULL_HANDLE ? 1U : 0U,
                            &wait,
                            &stage,
                            1,
                            &commands,
                            signal != VK_NULL_HANDLE ? 1U : 0U,
                            &signal};
    const std::lock_guard<std::mutex> lock(queue_mutex_);
    CHECKED(vkQueueSubmit, queue_, 1, &info, VK_NULL_HANDLE);
}

void Application::signal_from_host(VkSemaphore timeline, uint64_t value) {
    const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline,
                                     value};
    CHECKED(vkSignalSemaphore, device_, &info);
}

void Application::wait_on_host(VkSemaphore timeline, uint64_t value) {
    const VkSemaphoreWaitInfo info{
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline, &value};
    CHECKED(vkWaitSemaphores, device_, &info, UINT64_MAX);
}

void Application::wait_until_idle() {
    const std::lock_guard<std::mutex> lock(queue_mutex_);
    CHECKED(vkQueueWaitIdle, queue_);
}

}  // namespace lanewise::test
