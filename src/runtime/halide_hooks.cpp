#include "runtime/halide_hooks.h"

#include "runtime/vulkan.h"

// Halide's runtime has these only if it was compiled for a target with Vulkan.
#ifdef _MSC_VER
#define LANEWISE_OPTIONAL
#pragma comment(linker, "/alternatename:halide_vulkan_acquire_context=lanewise_absent")
#pragma comment(linker, "/alternatename:halide_vulkan_release_context=lanewise_absent")
#pragma comment(linker, "/alternatename:halide_vulkan_is_initialized=lanewise_absent")
#else
#define LANEWISE_OPTIONAL __attribute__((weak, visibility("default")))
#endif

extern "C" {
char lanewise_absent;  // where MSVC's linker puts a symbol that other linkers leave null

LANEWISE_OPTIONAL int halide_vulkan_acquire_context(void *, void **, VkInstance *, VkDevice *,
                                                    VkPhysicalDevice *, VkQueue *, uint32_t *,
                                                    VkDebugUtilsMessengerEXT *, bool);
LANEWISE_OPTIONAL int halide_vulkan_release_context(void *, VkInstance, VkDevice, VkQueue,
                                                    VkDebugUtilsMessengerEXT);
LANEWISE_OPTIONAL bool halide_vulkan_is_initialized();

#ifndef _WIN32
extern LANEWISE_OPTIONAL volatile uintptr_t _ZN6Halide7Runtime8Internal6Vulkan11thread_lockE;
#endif
}

namespace lanewise::runtime {
namespace {

template <typename Symbol>
bool is_linked(Symbol *symbol) {
    const volatile auto address = reinterpret_cast<uintptr_t>(symbol);  // so that it is not folded
    return address != 0 && address != reinterpret_cast<uintptr_t>(&lanewise_absent);
}

/// Halide's own version of the hook returns with a mutex held, which is zero while it is free. That
/// can't be seen on Windows, or where a shared library hides it.
bool halides_mutex_is_free() {
#ifdef _WIN32
    return false;
#else
    const auto *mutex = &_ZN6Halide7Runtime8Internal6Vulkan11thread_lockE;
    return is_linked(mutex) && *mutex == 0;
#endif
}

}  // namespace

// Halide's own version is a weak symbol, so its address says nothing. But it can be told by what
// it does when it is asked not to create a device.
bool halide_hook_is_overridden() {
    if (!is_linked(&halide_vulkan_acquire_context)) {
        return false;
    }
    if (!is_linked(&halide_vulkan_is_initialized)) {
        return true;  // Halide's own version is not in this program
    }
    void *allocator = nullptr;
    VkInstance instance = VK_NULL_HANDLE;
    VkDevice device = VK_NULL_HANDLE;
    VkPhysicalDevice physical_device = VK_NULL_HANDLE;
    VkQueue queue = VK_NULL_HANDLE;
    uint32_t family = 0;
    VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
    if (halide_vulkan_acquire_context(nullptr, &allocator, &instance, &device, &physical_device,
                                      &queue, &family, &messenger, false) != 0) {
        return true;
    }
    const bool took_no_mutex = halides_mutex_is_free();
    halide_vulkan_release_context(nullptr, instance, device, queue, messenger);
    return took_no_mutex || (device != VK_NULL_HANDLE && !halide_vulkan_is_initialized());
}

}  // namespace lanewise::runtime
