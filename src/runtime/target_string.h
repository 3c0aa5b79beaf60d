#pragma once

#include "runtime/runtime.h"

namespace lanewise::runtime {

/// The Halide target string that promises all that `device` has: "host-vulkan-vk_int8-...".
std::string target_string(const DeviceInfo &device);

}  // namespace lanewise::runtime
