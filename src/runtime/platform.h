// All that the runtime asks of the operating system beyond the C++ library.
#pragma once

#include "runtime/vulkan.h"

namespace lanewise::runtime {

/// Opens the system's Vulkan loader, which then stays loaded.
/// Rejects: a machine without one, saying what to install.
PFN_vkGetInstanceProcAddr open_system_loader();

/// Has `handler` run in the child of each later fork, on a system that can fork.
void call_in_forked_children(void (*handler)());

}  // namespace lanewise::runtime
