#include "cli/commands.h"

#include <CLI/CLI.hpp>

#include <iostream>

int main(int argc, char **argv) {
    namespace cli = lanewise::cli;
    using cli::bad_input;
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

    cli::AuditArguments arguments;
    CLI::App *audit = app.add_subcommand("audit", "Find hazards in Vulkan compute shaders");
    audit->add_option("files", arguments.files, "SPIR-V binaries")->type_name("FILE")->required();
    audit
        ->add_option_function<std::string>(
            "--local-size", [&](const std::string &size) { arguments.local_size = size; },
            "The workgroup's size, in place of the module's")
        ->type_name("X,Y,Z");
    audit->add_option("--spec", arguments.spec, "A specialization constant. It can be repeated.")
        ->type_name("ID=VALUE")
        ->allow_extra_args(false);
    audit->add_flag("--json", arguments.json, "Print JSON");
    audit->footer("Exit status: 0 if clean or with notes only, 1 for findings, 2 for bad input.");
    audit->callback([&] { status = cli::audit_files(arguments); });

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError &error) {
        return app.exit(error) == 0 ? 0 : bad_input;

    } catch (const std::exception &error) {
        std::cerr << "lanewise: " << error.what() << "\n";
        return bad_input;
    }
    return status;
}
