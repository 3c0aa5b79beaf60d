#include "cli/commands.h"
#include "cli/kinds.h"

#include <CLI/CLI.hpp>

#include <cstring>
#include <iostream>

namespace lanewise::cli {
namespace {

/// CLI11 reads an argument such as `[a,b]` as a list. So one that ends in a bracket goes through it
/// with a character added that no argument can have.
std::vector<std::string> protect_brackets(int argc, char **argv) {
    std::vector<std::string> reversed;
    for (int i = argc - 1; i > 0; i--) {
        std::string &argument = reversed.emplace_back(argv[i]);
        if (!argument.empty() && argument.front() == '[' && argument.back() == ']') {
            argument += '\0';
        }
    }
    return reversed;
}

std::string unprotected(const std::string &argument) {
    return argument.substr(0, argument.find('\0'));
}

template <typename Text>
CLI::Option *add_text(CLI::App &command, const char *name, Text &text, const char *type,
                      const char *help) {
    const auto store = [&text](const std::string &value) { text = unprotected(value); };
    return command.add_option_function<std::string>(name, store, help)->type_name(type);
}

void add_host_options(CLI::App &command, HostArguments &host) {
    add_text(command, "--local-size", host.local_size, "X,Y,Z",
             "The workgroup's size, in place of the module's");
    command
        .add_option("--spec", host.spec,
                    "A specialization constant, by its id or its name. It can be repeated.")
        ->type_name("ID=VALUE")
        ->transform(unprotected)
        ->allow_extra_args(false);
    add_text(command, "--project", host.project, "FILE",
             "A JSON file with sizes, constants and suppressions for patterns of paths");
}

CLI::App &add_audit(CLI::App &app, AuditArguments &arguments) {
    CLI::App &audit = *app.add_subcommand("audit", "Find hazards in Vulkan compute shaders");
    audit.add_option("files", arguments.paths, "SPIR-V binaries, or folders with .spv files")
        ->type_name("FILE")
        ->transform(unprotected)
        ->required();
    add_host_options(audit, arguments.host);
    audit.add_option("--kind", arguments.kinds, "Report only this kind. It can be repeated.")
        ->transform(unprotected)
        ->check(CLI::IsMember(kind_names()))
        ->delimiter(',')
        ->allow_extra_args(false);
    CLI::Option *baseline = add_text(audit, "--baseline", arguments.baseline, "FILE",
                                     "Accept the findings that are in this file");
    add_text(audit, "--write-baseline", arguments.write_baseline, "FILE",
             "Accept all findings, and write them to this file")
        ->excludes(baseline);
    CLI::Option *json = audit.add_flag("--json", arguments.json, "Print JSON");
    audit.add_flag("--sarif", arguments.sarif, "Print SARIF 2.1.0")->excludes(json);
    audit.footer("Exit status: 0 if clean or with notes only, 1 for findings, 2 for bad input.");
    return audit;
}

CLI::App &add_repair(CLI::App &app, RepairArguments &arguments) {
    CLI::App &repair = *app.add_subcommand("repair", "Remove the hazards that the audit finds");
    add_text(repair, "file", arguments.input, "FILE", "A SPIR-V binary")->required();
    add_text(repair, "-o,--output", arguments.output, "FILE", "Where to write the result")
        ->required();
    add_host_options(repair, arguments.host);
    repair.footer(
        "Exit status: 0 if the result is clean, 1 if a finding is left, 2 for bad input.");
    return repair;
}

int run(int argc, char **argv) {
    int status = 0;
    CLI::App app("Any vector width in Halide's GPU kernels", "lanewise");
    app.set_version_flag("--version", LANEWISE_VERSION);
    app.require_subcommand(1);
    app.failure_message(CLI::FailureMessage::help);
    app.add_subcommand("devices", "List the Vulkan devices, each with its Halide target")
        ->callback([&] { status = print_devices(); });
    app.add_subcommand("cmake-dir", "Print the folder to put on CMAKE_PREFIX_PATH")->callback([&] {
        status = print_cmake_dir();
    });
    AuditArguments audit;
    add_audit(app, audit).callback([&] { status = audit_paths(audit); });
    RepairArguments repair;
    add_repair(app, repair).callback([&] { status = repair_module(repair); });

    try {
        app.parse(protect_brackets(argc, argv));
    } catch (const CLI::ParseError &error) {
        status = app.exit(error) == 0 ? 0 : bad_input;
    }
    if (!std::cout.flush()) {
        throw std::runtime_error(std::string("the report can't be written: ") +
                                 std::strerror(errno));
    }
    return status;
}

}  // namespace
}  // namespace lanewise::cli

int main(int argc, char **argv) try {
    return lanewise::cli::run(argc, argv);
} catch (const std::exception &error) {
    std::cerr << "lanewise: " << error.what() << "\n";
    return lanewise::cli::bad_input;
}
