#pragma once

#include "runtime/runtime.h"

namespace lanewise::runtime {

/// The Halide target string that promises all that `device` has: "host-vulkan-vk_int8-...".
std::string target_string(const DeviceInfo &device);

/// Whether the default context's device has all that a Target asks of Vulkan. `features` is a set
/// of halide_target_feature_t, in `count` words.
bool can_run_target(int count, const uint64_t *features);

}  // namespace lanewise::runtime
