// The subcommands of `lanewise`. Each returns the exit status, or throws with a line for the user.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lanewise::cli {

inline constexpr int bad_input = 2;

/// The flags that say what a shader's host gives it.
struct HostArguments {
    std::optional<std::string> local_size;
    std::vector<std::string> spec;
    std::optional<std::string> project;
};

struct AuditArguments {
    std::vector<std::string> paths;
    HostArguments host;
    std::vector<std::string> kinds;
    std::optional<std::string> baseline;
    std::optional<std::string> write_baseline;
    bool json = false;
    bool sarif = false;
};

struct RepairArguments {
    std::string input;
    std::string output;
    HostArguments host;
};

int audit_paths(const AuditArguments &arguments);
int repair_module(const RepairArguments &arguments);
int print_devices();
int print_cmake_dir();

}  // namespace lanewise::cli
