#include "runtime/platform.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#include <pthread.h>
#endif

namespace lanewise::runtime {
namespace {

#if defined(_WIN32)
constexpr const char *loader_names[] = {"vulkan-1.dll"};
constexpr char loader_advice[] = "Install your GPU's driver, which has it";
#elif defined(__APPLE__)
constexpr const char *loader_names[] = {"libvulkan.1.dylib",
                                        "@rpath/libvulkan.1.dylib",
                                        "/usr/local/lib/libvulkan.1.dylib",
                                        "/opt/homebrew/lib/libvulkan.1.dylib",
                                        "libMoltenVK.dylib",
                                        "@rpath/libMoltenVK.dylib"};
constexpr char loader_advice[] = "Install the Vulkan SDK, or link MoltenVK and pass its "
                                 "vkGetInstanceProcAddr to lanewise_vulkan_set_loader";
#elif defined(__ANDROID__)
constexpr const char *loader_names[] = {"libvulkan.so"};
constexpr char loader_advice[] = "This phone has no Vulkan, so run the pipeline on the CPU";
#else
constexpr const char *loader_names[] = {"libvulkan.so.1"};
constexpr char loader_advice[] = "Install it (Debian: libvulkan1)";
#endif

/// Null if the library can't be opened.
PFN_vkGetInstanceProcAddr entry_point_of(const char *name) {
#ifdef _WIN32
    const HMODULE library = LoadLibraryA(name);
    const auto entry = reinterpret_cast<PFN_vkVoidFunction>(
        library != nullptr ? GetProcAddress(library, "vkGetInstanceProcAddr") : nullptr);
#else
    void *const library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    void *const entry = library != nullptr ? dlsym(library, "vkGetInstanceProcAddr") : nullptr;
#endif
    return reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
}

}  // namespace

PFN_vkGetInstanceProcAddr open_system_loader() {
    for (const char *name : loader_names) {
        if (const PFN_vkGetInstanceProcAddr entry = entry_point_of(name)) {
            return entry;
        }
    }
    fail("can't open the Vulkan loader, ", loader_names[0], ". ", loader_advice);
}

void call_in_forked_children([[maybe_unused]] void (*handler)()) {
#ifndef _WIN32
    pthread_atfork(nullptr, nullptr, handler);
#endif
}

}  // namespace lanewise::runtime
