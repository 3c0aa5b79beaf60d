#include "cli/project.h"

#include "cli/host_values.h"
#include "cli/json_file.h"
#include "cli/kinds.h"
#include "cli/paths.h"
#include "cli/steps.h"

#include <fmt/ranges.h>

namespace lanewise::cli {
namespace {

SpecValue read_value(const Field &field) {
    const Json &value = field.json();
    if (value.is_boolean()) {
        return value.get<bool>();
    }
    if (!value.is_number()) {
        field.fail("has to be a number, true or false, without quotes");
    }
    if (value.is_number_unsigned() && value.get<uint64_t>() > INT64_MAX) {
        field.fail("is too large. Write a 64-bit constant as a signed number");
    }
    return value.is_number_float() ? SpecValue(value.get<double>()) : value.get<int64_t>();
}

AuditOptions read_options(const Field &entry) {
    AuditOptions options;
    if (const std::optional<Field> size = entry.find("local_size")) {
        const std::vector<Field> extents = size->elements();
        if (extents.size() != 3) {
            size->fail("has to be three numbers, such as [16, 4, 1]");
        }
        options.local_size = {extents[0].number(1), extents[1].number(1), extents[2].number(1)};
    }
    if (const std::optional<Field> constants = entry.find("spec")) {
        for (const auto &[key, value] : constants->members()) {
            if (!add_constant(options, key, read_value(value))) {
                value.fail("is no constant's id or name, or gives one a second value");
            }
        }
    }
    return options;
}

std::string read_kind(const Field &field) {
    if (find_kind(field.text()) == nullptr) {
        field.fail(fmt::format("has to be one of {}", fmt::join(kind_names(), ", ")));
    }
    return field.text();
}

std::string read_pattern(const Field &field) {
    const std::string pattern = field.text();
    return pattern.back() == '/' ? pattern + "**" : pattern;
}

std::vector<Field> entries_of(const Field &root, const std::string &key) {
    const std::optional<Field> list = root.find(key);
    return list ? list->elements() : std::vector<Field>{};
}

}  // namespace

Project::Project(const std::optional<std::string> &path) {
    if (!path) {
        return;
    }
    const Json json = read_json(*path);
    const Field root(json, *path);
    folder_ = folder_of(*path);
    root.allow_only({"shaders", "suppress"});
    for (const Field &entry : entries_of(root, "shaders")) {
        entry.allow_only({"modules", "local_size", "spec"});
        Setting &setting = settings_.emplace_back();
        setting.place = entry.place();
        setting.modules = read_pattern(entry.at("modules"));
        setting.options = read_options(entry);
    }
    for (const Field &entry : entries_of(root, "suppress")) {
        entry.allow_only({"modules", "source", "line", "kind", "reason"});
        Suppression &suppression = suppressions_.emplace_back();
        suppression.place = entry.place();
        suppression.reason = entry.at("reason").text();
        const std::optional<Field> modules = entry.find("modules");
        const std::optional<Field> source = entry.find("source");
        const std::optional<Field> line = entry.find("line");
        const std::optional<Field> kind = entry.find("kind");
        if (!source && (line || !(modules || kind))) {
            entry.fail(line ? "has a line, and so needs a source"
                            : "would suppress everything. Give it modules, a source or a kind");
        }
        suppression.modules = modules ? read_pattern(*modules) : "*";
        suppression.source = source ? read_pattern(*source) : "";
        suppression.line = line ? line->number(1) : 0;
        suppression.kind = kind ? read_kind(*kind) : "";
    }
}

AuditOptions Project::options_for(const std::string &module) {
    AuditOptions options;
    const std::string path = settings_.empty() ? "" : module_from(folder_, module);
    for (Setting &setting : settings_) {
        if (matches(setting.modules, path)) {
            setting.is_used = true;
            options = overlay(options, setting.options);
        }
    }
    return options;
}

std::optional<std::string> Project::suppression_of(const std::string &module,
                                                   const Finding &finding) {
    const std::string path = suppressions_.empty() ? "" : module_from(folder_, module);
    // One early return may be the cause of many barriers' findings, so its line serves too.
    const std::vector<const FindingStep *> places = places_of(finding);
    for (Suppression &suppression : suppressions_) {
        const auto is_named = [&](const FindingStep *step) {
            return !step->file.empty() &&
                   matches(suppression.source, source_from(folder_, step->file)) &&
                   (suppression.line == 0 || suppression.line == step->line);
        };
        if ((suppression.kind.empty() || suppression.kind == finding.kind) &&
            matches(suppression.modules, path) &&
            (suppression.source.empty() || std::any_of(places.begin(), places.end(), is_named))) {
            suppression.is_used = true;
            return suppression.reason;
        }
    }
    return std::nullopt;
}

std::vector<std::string> Project::unused_entries() const {
    std::vector<std::string> lines;
    for (const Setting &setting : settings_) {
        if (!setting.is_used) {
            lines.push_back(setting.place + " matches no module.");
        }
    }
    for (const Suppression &suppression : suppressions_) {
        if (!suppression.is_used) {
            lines.push_back(suppression.place + " matches no finding.");
        }
    }
    return lines;
}

}  // namespace lanewise::cli
