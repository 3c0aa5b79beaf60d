#pragma once

#include <string>

namespace lanewise::bench {

struct Machine {
    /// The Vulkan device that Lanewise chooses.
    std::string card;
    std::string driver;
    bool is_software = false;

    /// Empty without a CUDA device.
    std::string cuda;
};

/// Asks the drivers, from child processes. Throws if there is no Vulkan device.
Machine describe_machine();

}  // namespace lanewise::bench
