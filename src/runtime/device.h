#pragma once

#include <optional>

#include "runtime/adapter.h"
#include "runtime/settings.h"

namespace lanewise::runtime {

/// An application's device and queue, as lanewise_vulkan_adopt was given them.
struct Loan {
    VkDevice device;
    VkQueue queue;
    void (*lock_queue)(void *argument);
    void (*unlock_queue)(void *argument);
    void *lock_argument;
};

/// Has every optional feature that kernels may use. A tool can add one more structure of features,
/// and the extension that it belongs to.
VkDevice create_device(const Adapter &adapter, bool is_robust, void *more_features = nullptr,
                       const char *more_extension = nullptr);

/// A logical device and its one queue.
class Device {
public:
    /// Without a loan, creates one.
    Device(Adapter adapter, Settings settings, const std::optional<Loan> &loan);
    Device(const Device &) = delete;
    Device &operator=(const Device &) = delete;
    ~Device();

    VkDevice handle() const { return handle_; }
    const Settings &settings() const { return settings_; }
    const Adapter &adapter() const { return adapter_; }
    const VkPhysicalDeviceLimits &limits() const { return adapter_.properties.limits; }

    /// Whether it is an application's, which has work of its own on it.
    bool is_adopted() const { return loan_.has_value(); }

    bool can_push_descriptors(uint32_t count) const {
        return settings_.push_descriptors && vk.vkCmdPushDescriptorSetKHR != nullptr && count > 0 &&
               count <= adapter_.max_push_descriptors;
    }

    /// Holds the application's lock on the queue meanwhile.
    VkResult submit(const VkSubmitInfo &info, VkFence fence) const;

    /// Rejects: a `value` above the device's `limit`, which Vulkan calls `name`.
    void check_limit(uint64_t value, const char *unit, uint64_t limit, const char *name) const;

private:
    Settings settings_;
    Adapter adapter_;
    std::optional<Loan> loan_;
    VkDevice handle_;
    VkQueue queue_ = VK_NULL_HANDLE;

public:
    const DeviceFunctions vk;
};

}  // namespace lanewise::runtime
