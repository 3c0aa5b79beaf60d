// The Vulkan API as the runtime uses it: with checked results and owned handles.
#pragma once

#define VK_NO_PROTOTYPES  // every call goes through the tables of functions.h
#define VK_ENABLE_BETA_EXTENSIONS
#include <vulkan/vulkan_core.h>

#include <vulkan/vulkan_beta.h>  // for the portability subset

#include <cstdint>
#include <utility>

#include "runtime/error.h"
#include "runtime/vulkan_matrices.h"

namespace lanewise::runtime {

/// A Vulkan call's failure. The message names the call and the result.
class VulkanError : public Error {
public:
    VulkanError(const char *call, VkResult result);

    const char *call() const { return call_; }
    VkResult result() const { return result_; }

private:
    const char *call_;
    VkResult result_;
};

inline void check(const char *call, VkResult result) {
    if (result != VK_SUCCESS) {
        throw VulkanError(call, result);
    }
}

/// Calls a function of an Instance or a Device, and throws a VulkanError unless it succeeds.
#define LANEWISE_VK(owner, function, ...)                                                          \
    ::lanewise::runtime::check(#function, (owner).vk.function(__VA_ARGS__))

/// Creates an object on a Device with vkCreate<Kind>, to be destroyed with vkDestroy<Kind>.
#define LANEWISE_VK_CREATE(Kind, device, info)                                                     \
    ::lanewise::runtime::create("vkCreate" #Kind, (device).vk.vkCreate##Kind,                      \
                                (device).vk.vkDestroy##Kind, (device).handle(), info)

/// A Vulkan structure of zeros, but for its tag.
template <typename Structure>
Structure tagged(VkStructureType tag) {
    Structure structure{};
    structure.sType = tag;
    return structure;
}

/// Owns an object that belongs to a VkDevice.
template <typename Handle>
class Owned {
public:
    using Destroy = void(VKAPI_PTR *)(VkDevice, Handle, const VkAllocationCallbacks *);

    Owned() = default;
    Owned(VkDevice device, Handle handle, Destroy destroy)
        : device_(device), handle_(handle), destroy_(destroy) {}
    Owned(Owned &&other) noexcept { *this = std::move(other); }
    Owned &operator=(Owned &&other) noexcept {
        std::swap(device_, other.device_);
        std::swap(handle_, other.handle_);
        std::swap(destroy_, other.destroy_);
        return *this;
    }
    ~Owned() {
        if (destroy_ != nullptr) {
            destroy_(device_, handle_, nullptr);
        }
    }

    const Handle &get() const { return handle_; }

private:
    VkDevice device_ = VK_NULL_HANDLE;
    Handle handle_ = VK_NULL_HANDLE;
    Destroy destroy_ = nullptr;
};

template <typename Handle, typename Info>
Owned<Handle> create(const char *call,
                     VkResult(VKAPI_PTR *function)(VkDevice, const Info *,
                                                   const VkAllocationCallbacks *, Handle *),
                     typename Owned<Handle>::Destroy destroy, VkDevice device, const Info &info) {
    Handle handle = VK_NULL_HANDLE;
    check(call, function(device, &info, nullptr, &handle));
    return {device, handle, destroy};
}

constexpr uint64_t round_down(uint64_t value, uint64_t multiple) {
    return value / multiple * multiple;
}

constexpr uint64_t round_up(uint64_t value, uint64_t multiple) {
    return round_down(value + multiple - 1, multiple);
}

}  // namespace lanewise::runtime
