// The `lanewise` command of a build with LANEWISE_VULKAN=OFF, which has only cmake-dir.
#include "cli/commands.h"

#include <iostream>

int main(int argc, char **argv) try {
    if (argc == 2 && argv[1] == std::string("cmake-dir")) {
        return lanewise::cli::print_cmake_dir();
    }
    std::cerr << "Usage: lanewise cmake-dir\n"
                 "The commands audit, repair and devices need a build with LANEWISE_VULKAN=ON.\n";
    return lanewise::cli::bad_input;
} catch (const std::exception &error) {
    std::cerr << "lanewise: " << error.what() << "\n";
    return lanewise::cli::bad_input;
}
