#include "cli/commands.h"

#include <CLI/CLI.hpp>
#include <Halide.h>

#include <iostream>

int main(int argc, char **argv) {
    namespace cli = lanewise::cli;
    constexpr int bad_input = 2;
    int status = 0;

    CLI::App app("Any vector width in Halide's GPU kernels", "lanewise");
    app.set_version_flag("--version", LANEWISE_VERSION);
    app.require_subcommand(1);
    app.failure_message(CLI::FailureMessage::help);
    app.add_subcommand("devices", "List the Vulkan devices, each with its Halide target")
        ->callback([&] { status = cli::print_devices(); });
    app.add_subcommand("cmake-dir", "Print the folder to put on CMAKE_PREFIX_PATH")->callback([&] {
        status = cli::print_cmake_dir();
    });

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError &error) {
        return app.exit(error) == 0 ? 0 : bad_input;
    } catch (const Halide::Error &error) {
        std::cerr << error.what();
        return bad_input;
    } catch (const std::exception &error) {
        std::cerr << "lanewise: " << error.what() << "\n";
        return bad_input;
    }
    return status;
}
