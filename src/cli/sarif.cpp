// The audit's report in SARIF 2.1.0, which code hosts show beside a change.
#include "cli/audit_run.h"
#include "cli/json_file.h"
#include "cli/kinds.h"
#include "cli/paths.h"
#include "cli/steps.h"

#include <fmt/format.h>

namespace lanewise::cli {
namespace {

/// In a message, braces would be a placeholder and brackets a link.
Json message(const std::string &text) {
    std::string escaped;
    for (const char c : text) {
        if (c == '{' || c == '}') {
            escaped += c;
        } else if (c == '[' || c == ']') {
            escaped += '\\';
        }
        escaped += c;
    }
    return {{"text", escaped}};
}

/// Relative to the current folder if it is inside it, since that is the checkout in CI.
Json artifact(const std::string &name) {
    const std::string path = source_from(std::filesystem::current_path(), name);
    std::string uri = std::filesystem::path(path).is_absolute() ? "file://" : "";
    for (const char c : path) {
        const auto byte = static_cast<unsigned char>(c);
        const bool is_plain =
            std::isalnum(byte) != 0 || std::string_view("/-._~").find(c) != std::string::npos;
        uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
    }
    return {{"uri", uri}};
}

Json location(const FindingStep &step, const std::string &module) {
    Json result = {{"physicalLocation",
                    {{"artifactLocation", artifact(has_line(step) ? step.file : module)},
                     {"region", has_line(step) ? Json{{"startLine", step.line}}
                                               : Json{{"byteOffset", step.offset}}}}},
                   {"message", message(step.role + ": " + step.description)}};
    if (!step.function.empty()) {
        result["logicalLocations"].push_back({{"name", step.function}, {"kind", "function"}});
    }
    return result;
}

Json result_of(const SourceFinding &found, bool has_baseline) {
    const Finding &finding = found.finding;
    Json result = {
        {"ruleId", finding.kind},
        {"level", finding.is_note ? "note" : "error"},
        {"message", message(fmt::format("{}. {}", find_kind(finding.kind)->summary, finding.fix))},
        {"locations", Json::array({location(finding.steps[0], found.modules[0])})},
        {"suppressions", Json::array()},
        {"properties", {{"entryPoint", finding.entry_point}, {"modules", found.modules}}}};
    for (size_t k = 1; k < finding.steps.size(); k++) {
        result["relatedLocations"].push_back(location(finding.steps[k], found.modules[0]));
        result["relatedLocations"].back()["id"] = k;
    }
    if (found.suppression) {
        result["suppressions"].push_back(
            {{"kind", "external"}, {"justification", *found.suppression}});
    }
    if (has_baseline) {
        result["baselineState"] = found.is_accepted() ? "unchanged" : "new";
    }
    return result;
}

Json invocation(const AuditRun &run) {
    Json result = {{"executionSuccessful", true}, {"toolExecutionNotifications", Json::array()}};
    for (const AuditedModule &module : run.modules) {
        const auto notify = [&](const char *level, const std::string &text) {
            const Json place = {
                {"physicalLocation", {{"artifactLocation", artifact(module.path)}}}};
            result["toolExecutionNotifications"].push_back({{"level", level},
                                                            {"message", message(text)},
                                                            {"locations", Json::array({place})}});
        };
        if (module.error) {
            result["executionSuccessful"] = false;
            notify("error", *module.error);
        }
        for (const std::string &remark : module.remarks) {
            notify("note", remark);
        }
    }
    return result;
}

}  // namespace

std::string to_sarif(const AuditRun &run) {
    Json driver = {{"name", "lanewise audit"}, {"version", LANEWISE_VERSION}};
    for (const FindingKind &kind : finding_kinds) {
        driver["rules"].push_back({{"id", kind.name}, {"shortDescription", message(kind.summary)}});
    }
    Json results = Json::array();
    for (const SourceFinding &found : run.findings) {
        results.push_back(result_of(found, run.has_baseline));
    }
    const Json only_run = {{"tool", {{"driver", driver}}},
                           {"invocations", Json::array({invocation(run)})},
                           {"results", results}};
    return to_text(
        {{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                     "sarif-schema-2.1.0.json"},
         {"version", "2.1.0"},
         {"runs", Json::array({only_run})}});
}

}  // namespace lanewise::cli
