// The subcommands of `lanewise`. Each returns the exit status, or throws with a line for the user.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lanewise::cli {

inline constexpr int bad_input = 2;

struct AuditArguments {
    std::vector<std::string> files;
    std::optional<std::string> local_size;
    std::vector<std::string> spec;
    bool json = false;
};

int audit_files(const AuditArguments &arguments);
int print_devices();
int print_cmake_dir();

}  // namespace lanewise::cli
