#include "cli/commands.h"

#include <filesystem>
#include <iostream>
#include <stdexcept>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

namespace lanewise::cli {
namespace {

std::filesystem::path this_program() {
#ifdef __APPLE__
    char path[PATH_MAX];
    uint32_t size = sizeof path;
    _NSGetExecutablePath(path, &size);
    return std::filesystem::canonical(path);
#else
    return std::filesystem::canonical("/proc/self/exe");
#endif
}

}  // namespace

int print_cmake_dir() {
    const std::filesystem::path folder =
        (this_program().parent_path() / LANEWISE_PACKAGE_FROM_PROGRAM).lexically_normal();
    if (!exists(folder)) {
        throw std::runtime_error(folder.string() + " does not exist. Install Lanewise first.");
    }
    std::cout << folder.string() << "\n";
    return 0;
}

}  // namespace lanewise::cli
