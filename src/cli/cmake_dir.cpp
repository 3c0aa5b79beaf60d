#include "cli/commands.h"

#include "driver/generator_driver.h"

#include <dlfcn.h>

#include <filesystem>
#include <iostream>
#include <stdexcept>

namespace lanewise::cli {

int print_cmake_dir() {
    // The package is installed beside the library, and any function leads to its library.
    Dl_info library{};
    dladdr(reinterpret_cast<void *>(run_generator), &library);
    const std::filesystem::path folder =
        std::filesystem::canonical(library.dli_fname).parent_path() / "cmake" / "Lanewise";
    if (!exists(folder)) {
        throw std::runtime_error(folder.string() + " does not exist. Install Lanewise first.");
    }
    std::cout << folder.string() << "\n";
    return 0;
}

}  // namespace lanewise::cli
