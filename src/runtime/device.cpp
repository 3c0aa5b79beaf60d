#include "runtime/device.h"

namespace lanewise::runtime {
namespace {

/// Robust access is nearly free on other GPUs. Apple's have no hardware for it, and the checks
/// that the driver adds can triple a kernel's instructions.
bool wants_robust_access(const Adapter &adapter, const Settings &settings) {
    return adapter.has_robust_access &&
           settings.robust.value_or(adapter.info.name.rfind("Apple", 0) != 0);
}

}  // namespace

VkDevice create_device(const Adapter &adapter, bool is_robust, void *more_features,
                       const char *more_extension) {
    VkPhysicalDeviceFeatures2 features = adapter.features->head();
    features.features.robustBufferAccess = is_robust ? VK_TRUE : VK_FALSE;
    std::vector<const char *> extensions = adapter.extensions();
    if (more_features != nullptr) {
        auto *link = static_cast<VkBaseOutStructure *>(more_features);
        link->pNext = static_cast<VkBaseOutStructure *>(std::exchange(features.pNext, link));
        extensions.push_back(more_extension);
    }

    const float priority = 1;
    auto queue = tagged<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
    queue.queueFamilyIndex = adapter.queue_family;
    queue.queueCount = 1;
    queue.pQueuePriorities = &priority;

    auto info = tagged<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    info.pNext = &features;
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &queue;
    info.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
    info.ppEnabledExtensionNames = extensions.data();
    VkDevice device = VK_NULL_HANDLE;
    LANEWISE_VK(*adapter.instance, vkCreateDevice, adapter.handle, &info, nullptr, &device);
    return device;
}

Device::Device(Adapter adapter, Settings settings, const std::optional<Loan> &loan)
    : settings_(std::move(settings)), adapter_(std::move(adapter)), loan_(loan),
      handle_(loan ? loan->device
                   : create_device(adapter_, wants_robust_access(adapter_, settings_))),
      vk(adapter_.instance->vk.vkGetDeviceProcAddr, handle_) {
    if (loan) {
        queue_ = loan->queue;
    } else {
        vk.vkGetDeviceQueue(handle_, adapter_.queue_family, 0, &queue_);
    }
}

Device::~Device() {
    if (!is_adopted()) {
        vk.vkDestroyDevice(handle_, nullptr);
    }
}

VkResult Device::submit(const VkSubmitInfo &info, VkFence fence) const {
    if (!loan_ || loan_->lock_queue == nullptr) {
        return vk.vkQueueSubmit(queue_, 1, &info, fence);
    }
    loan_->lock_queue(loan_->lock_argument);
    const VkResult result = vk.vkQueueSubmit(queue_, 1, &info, fence);
    loan_->unlock_queue(loan_->lock_argument);
    return result;
}

void Device::check_limit(uint64_t value, const char *unit, uint64_t limit, const char *name) const {
    if (value > limit) {
        fail("it needs ", value, " ", unit, ", but the limit on ", adapter_.info.name, " is ",
             limit, " (", name, ")");
    }
}

}  // namespace lanewise::runtime
