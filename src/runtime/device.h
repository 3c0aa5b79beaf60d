#pragma once

#include <memory>

#include "runtime/instance.h"
#include "runtime/settings.h"

namespace lanewise::runtime {

/// A logical device, with every optional feature that kernels may use.
class Device {
public:
    Device(Adapter adapter, Settings settings);

    VkDevice handle() const { return handle_.get(); }
    const Settings &settings() const { return settings_; }
    const Adapter &adapter() const { return adapter_; }
    const VkPhysicalDeviceLimits &limits() const { return adapter_.limits; }

    bool can_push_descriptors(uint32_t count) const {
        return settings_.push_descriptors && count > 0 && count <= adapter_.max_push_descriptors;
    }

private:
    struct Destroy {
        void operator()(VkDevice device) const { vkDestroyDevice(device, nullptr); }
    };

    Settings settings_;
    Adapter adapter_;
    std::unique_ptr<VkDevice_T, Destroy> handle_;
};

}  // namespace lanewise::runtime
