#include "lanewise/repair.h"

#include "cli/commands.h"
#include "cli/host_values.h"
#include "cli/project.h"

#include <iostream>

namespace lanewise::cli {
namespace {

/// The lines of a finding, with `verdict` in place of "error" or "note", and no advice at the end.
std::string describe(const Finding &finding, const std::string &verdict) {
    const std::string text = to_string(finding);
    const size_t start = text.find(':');
    return verdict + text.substr(start, text.rfind("  fix:") - start);
}

}  // namespace

int repair_module(const RepairArguments &arguments) try {
    const std::string &input = arguments.input;
    const AuditOptions flags = parse_options(arguments.host);
    const AuditOptions options = overlay(Project(arguments.host.project).options_for(input), flags);
    if (!flags.spec_by_name.empty()) {
        require_names_used(flags, {audit_file(input, options).remarks});
    }
    const RepairReport report = repair_to_file(input, arguments.output, options);
    for (const Finding &finding : report.repaired) {
        std::cout << input << ": " << describe(finding, "repaired");
    }
    for (const Unrepaired &left : report.left) {
        std::cout << input << ": " << describe(left.finding, "left") << "  why:     " << left.reason
                  << "\n";
    }
    if (report.repaired.empty() && report.left.empty()) {
        std::cout << input << ": clean\n";
    }
    for (const std::string &remark : report.remarks) {
        std::cout << input << ": " << remark << "\n";
    }
    return report.left.empty() ? 0 : 1;
} catch (const AuditError &refusal) {
    std::cerr << arguments.input << ": " << refusal.what() << "\n";
    return bad_input;
}

}  // namespace lanewise::cli
