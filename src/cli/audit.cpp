#include "cli/commands.h"

#include "lanewise/audit.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iostream>
#include <string_view>

namespace lanewise::cli {
namespace {

using Json = nlohmann::ordered_json;

template <typename Integer>
std::optional<Integer> parse_integer(std::string_view text) {
    const bool is_hex = text.substr(0, 2) == "0x";
    const char *end = text.data() + text.size();
    Integer value = 0;
    const auto result =
        std::from_chars(text.data() + (is_hex ? 2 : 0), end, value, is_hex ? 16 : 10);
    return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

std::array<uint32_t, 3> parse_local_size(const std::string &text) {
    std::array<uint32_t, 3> size{};
    size_t start = 0;
    for (size_t d = 0; d < 3 && start <= text.size(); d++) {
        const size_t end = d < 2 ? std::min(text.find(',', start), text.size()) : text.size();
        size[d] = parse_integer<uint32_t>(text.substr(start, end - start)).value_or(0);
        start = end + 1;
    }
    if (std::count(size.begin(), size.end(), 0U) != 0) {
        throw std::invalid_argument("--local-size takes three positive numbers, such as 16,4,1, "
                                    "not \"" +
                                    text + "\".");
    }
    return size;
}

std::optional<SpecValue> parse_value(const std::string &text) {
    if (text == "true" || text == "false") {
        return text == "true";
    }
    if (const auto integer = parse_integer<int64_t>(text)) {
        return *integer;
    }
    char *end = nullptr;
    const double real = std::strtod(text.c_str(), &end);
    return text.empty() || *end != 0 ? std::nullopt : std::optional<SpecValue>(real);
}

AuditOptions parse_options(const AuditArguments &arguments) {
    AuditOptions options;
    if (arguments.local_size) {
        options.local_size = parse_local_size(*arguments.local_size);
    }
    for (const std::string &text : arguments.spec) {
        const size_t sign = text.find('=');
        const auto id = parse_integer<uint32_t>(text.substr(0, sign));
        const auto value = parse_value(sign == std::string::npos ? "" : text.substr(sign + 1));
        if (!id || !value) {
            throw std::invalid_argument("--spec takes a constant's id and a number, true or false, "
                                        "such as 3=64, not \"" +
                                        text + "\".");
        }
        if (options.spec.emplace(*id, *value).first->second != *value) {
            throw std::invalid_argument("--spec gives constant " + std::to_string(*id) +
                                        " two different values.");
        }
    }
    return options;
}

Json to_json(const Finding &finding) {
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

Json to_json(const std::string &path, const AuditReport &report, const Json &error) {
    Json findings = Json::array();
    for (const Finding &finding : report.findings) {
        findings.push_back(to_json(finding));
    }
    return {{"path", path}, {"error", error}, {"findings", findings}, {"remarks", report.remarks}};
}

void print(const std::string &path, const AuditReport &report) {
    for (const Finding &finding : report.findings) {
        std::cout << path << ": " << to_string(finding);
    }
    if (report.findings.empty()) {
        std::cout << path << ": clean\n";
    }
    for (const std::string &remark : report.remarks) {
        std::cout << path << ": " << remark << "\n";
    }
}

}  // namespace

int audit_files(const AuditArguments &arguments) {
    const AuditOptions options = parse_options(arguments);
    Json files = Json::array();
    int status = 0;
    for (const std::string &path : arguments.files) {
        AuditReport report;
        Json error;
        try {
            report = audit_file(path, options);
        } catch (const AuditError &refusal) {
            std::cerr << path << ": " << refusal.what() << "\n";
            error = refusal.what();
            status = bad_input;
        }
        for (const Finding &finding : report.findings) {
            status = std::max(status, finding.is_note ? 0 : 1);
        }
        if (arguments.json) {
            files.push_back(to_json(path, report, error));
        } else if (error.is_null()) {
            print(path, report);
        }
    }
    if (arguments.json) {
        std::cout << Json{{"files", files}}.dump(2, ' ', false, Json::error_handler_t::replace)
                  << "\n";
    }
    return status;
}

}  // namespace lanewise::cli
