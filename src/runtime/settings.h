#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lanewise::runtime {

/// What the environment variables in docs/runtime.md ask for.
struct Settings {
    std::string device;
    std::optional<uint64_t> cache_bytes;
    bool robust_access = true;
    bool profile = false;
    bool direct_copies = true;
    bool push_descriptors = true;

    /// Rejects: a value that the variable can't take.
    static Settings from_environment();
};

}  // namespace lanewise::runtime
