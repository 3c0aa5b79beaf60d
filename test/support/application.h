// Plays an application with a Vulkan device of its own, to lend to Lanewise. It needs nothing but
// the Vulkan headers, so that it builds for every system that the runtime does.
#pragma once

#include <lanewise/vulkan.h>

#include <functional>
#include <mutex>
#include <vector>

namespace lanewise::test {

/// The entry point of the system's Vulkan loader, or null.
PFN_vkGetInstanceProcAddr system_loader();

/// Everything here throws a std::runtime_error if a call fails.
class Application {
public:
    struct Options {
        /// For the instance, and for Lanewise. The application's other calls bypass it.
        PFN_vkGetInstanceProcAddr loader = system_loader();
        bool enables_requirements = true;
        bool shares_file_descriptors = false;
    };

    enum class Memory : uint8_t { Mapped, OnDevice, Exported };

    struct Buffer {
        VkBuffer handle;
        VkDeviceMemory memory;
        uint8_t *bytes;  // null unless it is mapped
    };

    Application() : Application(Options()) {}
    explicit Application(const Options &options);
    Application(const Application &) = delete;
    Application &operator=(const Application &) = delete;

    /// Closes the context that it has lent its device to.
    ~Application();

    /// What lanewise_vulkan_adopt takes.
    lanewise_vulkan_device_t description();
    void lend_to(void *user_context);

    // These live as long as the application.
    Buffer make_buffer(uint64_t size, Memory kind = Memory::Mapped, int imported_descriptor = -1);
    VkSemaphore make_semaphore(bool is_timeline);

    int export_descriptor(const Buffer &buffer);

    /// Submits a copy with no barrier before it, and with one for the host after it.
    void copy(const lanewise_vulkan_range_t &from, const lanewise_vulkan_range_t &to,
              VkSemaphore wait = VK_NULL_HANDLE, VkSemaphore signal = VK_NULL_HANDLE);

    void signal_from_host(VkSemaphore timeline, uint64_t value);
    void wait_on_host(VkSemaphore timeline, uint64_t value);
    void wait_until_idle();

    /// How often Lanewise has taken the lock on the queue, and whether it has it now.
    int times_locked = 0;
    bool is_locked = false;

private:
    void create_instance();
    void create_device(const Options &options);

    PFN_vkGetInstanceProcAddr loader_;
    VkInstance instance_ = VK_NULL_HANDLE;
    VkPhysicalDevice physical_device_ = VK_NULL_HANDLE;
    VkDevice device_ = VK_NULL_HANDLE;
    VkQueue queue_ = VK_NULL_HANDLE;
    uint32_t queue_family_ = 0;
    std::mutex queue_mutex_;
    VkCommandPool commands_ = VK_NULL_HANDLE;

    lanewise_vulkan_requirements_t *requirements_ = nullptr;
    std::vector<const char *> extensions_;
    VkPhysicalDeviceTimelineSemaphoreFeatures timelines_{};
    VkPhysicalDeviceFeatures2 basic_features_{};
    VkDeviceCreateInfo create_info_{};

    std::vector<void *> borrowers_;
    std::vector<Buffer> buffers_;
    std::vector<VkSemaphore> semaphores_;
};

/// Throws lanewise_vulkan_error's message unless `result` is zero.
void expect_success(int result);

}  // namespace lanewise::test
