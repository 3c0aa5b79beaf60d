#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace lanewise::runtime {

/// What lanewise_vulkan_set was given: values by name.
using SettingsFromCode = std::map<std::string, std::string>;

/// The settings of docs/runtime.md. Those that are empty depend on the device.
struct Settings {
    std::string device;
    std::optional<uint64_t> cache_mb;
    std::optional<uint64_t> submission_threads;
    std::optional<bool> robust;
    std::optional<bool> spin;
    std::optional<bool> fused_multiply_add;
    bool profile = false;
    bool direct_copies = true;
    bool push_descriptors = true;

    /// Takes each setting from `code`, or else from the environment.
    /// Rejects: a name that is no setting's, and a value that the setting can't take.
    static Settings read(const SettingsFromCode &code);

    /// Rejects: the same, for one setting from code. It does not look at the environment.
    static void check(const std::string &name, const std::string &value);
};

}  // namespace lanewise::runtime
