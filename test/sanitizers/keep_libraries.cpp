// The Vulkan loader unloads drivers and layers. Their frames would then have no names, and
// leaks.supp could not tell their leaks from ours.
#include <dlfcn.h>

extern "C" int dlclose(void * /*handle*/) noexcept {
    return 0;
}
