// The Vulkan devices of this machine. Each function throws a Halide::Error if there is none.
#pragma once

#include <lanewise/export.h>

#include <string>
#include <vector>

namespace lanewise {

/// Later releases may add members.
struct Device {
    std::string name;

    /// The Halide target string with all that the device offers: "host-vulkan-vk_int8-...".
    std::string target;
};

/// Every device that can run kernels, in the order of LANEWISE_DEVICE's indices.
LANEWISE_API std::vector<Device> devices();

/// The device that pipelines run on: the one that LANEWISE_DEVICE names, or else the best.
LANEWISE_API Device selected_device();

}  // namespace lanewise
