// The audit's reports as lines and as JSON.
#include "cli/audit_run.h"
#include "cli/json_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace lanewise::cli {
namespace {

constexpr size_t max_listed_modules = 3;

std::string other_modules(const SourceFinding &found) {
    const size_t others = found.modules.size() - 1;
    const size_t listed = std::min(others, max_listed_modules);
    const auto first = found.modules.begin() + 1;
    return others == 0
               ? ""
               : fmt::format("  also in: {}{}\n",
                             fmt::join(first, first + std::ptrdiff_t(listed), ", "),
                             others > listed ? fmt::format(" and {} more", others - listed) : "");
}

Json finding_json(const Finding &finding) {
    Json steps = Json::array();
    for (const FindingStep &step : finding.steps) {
        steps.push_back({{"role", step.role},
                         {"description", step.description},
                         {"function", step.function},
                         {"file", step.file},
                         {"line", step.line},
                         {"offset", step.offset}});
    }
    Json missing = Json::array();
    for (const auto &[id, name] : finding.missing_spec) {
        missing.push_back({{"id", id}, {"name", name}});
    }
    return {
        {"kind", finding.kind}, {"is_note", finding.is_note}, {"entry_point", finding.entry_point},
        {"steps", steps},       {"missing_spec", missing},    {"fix", finding.fix}};
}

}  // namespace

std::string to_lines(const AuditRun &run) {
    std::string text;
    std::set<const SourceFinding *> printed;
    for (const AuditedModule &module : run.modules) {
        size_t suppressed = 0;
        size_t in_baseline = 0;
        for (const auto &[finding, found] : module.findings) {
            suppressed += found->suppression ? 1 : 0;
            in_baseline += found->is_in_baseline ? 1 : 0;
            if (!found->is_accepted() && printed.insert(found).second) {
                text +=
                    fmt::format("{}: {}{}", module.path, to_string(finding), other_modules(*found));
            }
        }
        if (module.findings.empty() && !module.error && !module.is_skipped) {
            text += module.path + ": clean\n";
        } else if (suppressed + in_baseline > 0) {
            text += fmt::format("{}: {} suppressed, {} in the baseline\n", module.path, suppressed,
                                in_baseline);
        }
        for (const std::string &remark : module.remarks) {
            text += fmt::format("{}: {}\n", module.path, remark);
        }
    }
    return text;
}

std::string to_json(const AuditRun &run) {
    Json files = Json::array();
    for (const AuditedModule &module : run.modules) {
        Json file = {{"path", module.path},
                     {"error", module.error ? Json(*module.error) : Json()},
                     {"findings", Json::array()},
                     {"remarks", module.remarks}};
        for (const auto &[finding, found] : module.findings) {
            Json entry = finding_json(finding);
            if (found->is_accepted()) {
                entry["reason"] = found->suppression.value_or("It is in the baseline.");
            }
            file[found->is_accepted() ? "accepted" : "findings"].push_back(std::move(entry));
        }
        files.push_back(std::move(file));
    }
    return to_text({{"files", files}});
}

}  // namespace lanewise::cli
