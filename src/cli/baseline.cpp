#include "cli/baseline.h"

#include "cli/json_file.h"
#include "cli/paths.h"
#include "repair/write_file.h"

#include <set>

namespace lanewise::cli {
namespace {

constexpr char version_key[] = "lanewise_baseline";
constexpr uint32_t baseline_version = 1;

/// A kind, a file and a line. Without debug information the file is the module, and the line is
/// zero.
using Entry = std::tuple<std::string, std::string, uint32_t>;

Entry entry_of(const SourceFinding &found, const std::filesystem::path &folder) {
    const FindingStep &site = found.finding.steps.front();
    const std::string file = site.file.empty() ? module_from(folder, found.modules.front())
                                               : source_from(folder, site.file);
    // This is the name as it reads back, if it is not UTF-8.
    return {found.finding.kind, Json::parse(to_text(file)), site.line};
}

std::multiset<Entry> read_entries(const std::string &path) {
    const Json json = read_json(path);
    const Field root(json, path);
    if (!root.find(version_key)) {
        root.fail("is no baseline. Make one with --write-baseline");
    }
    if (root.at(version_key).number(1) > baseline_version) {
        root.fail("is from a later release of Lanewise. Upgrade, or use --write-baseline");
    }
    std::multiset<Entry> entries;
    for (const Field &entry : root.at("findings").elements()) {
        entries.emplace(entry.at("kind").text(), entry.at("file").text(),
                        entry.at("line").number(0));
    }
    return entries;
}

}  // namespace

size_t apply_baseline(const std::string &path, AuditRun &run) {
    run.has_baseline = true;
    const std::filesystem::path folder = folder_of(path);
    std::multiset<Entry> entries = read_entries(path);
    for (const bool is_line_exact : {true, false}) {
        for (SourceFinding &found : run.findings) {
            const auto [kind, file, line] = entry_of(found, folder);
            const auto entry = is_line_exact ? entries.find({kind, file, line})
                                             : entries.lower_bound({kind, file, 0});
            if (!found.is_accepted() && entry != entries.end() && std::get<0>(*entry) == kind &&
                std::get<1>(*entry) == file) {
                found.is_in_baseline = true;
                entries.erase(entry);
            }
        }
    }
    return std::count_if(entries.begin(), entries.end(),
                         [&](const Entry &entry) { return run.reports(std::get<0>(entry)); });
}

void write_baseline(const std::string &path, AuditRun &run) {
    // A slip such as `--write-baseline *.spv` must not overwrite a module.
    if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > 0) {
        try {
            Field(read_json(path), path).at(version_key);
        } catch (const std::runtime_error &) {
            throw std::runtime_error(path + " exists and is no baseline. Remove it, or give "
                                            "--write-baseline another name.");
        }
    }
    run.has_baseline = true;
    const std::filesystem::path folder = folder_of(path);
    std::multiset<Entry> entries;
    for (SourceFinding &found : run.findings) {
        if (!found.suppression) {
            found.is_in_baseline = true;
            entries.insert(entry_of(found, folder));
        }
    }
    Json findings = Json::array();
    for (const auto &[kind, file, line] : entries) {
        findings.push_back({{"kind", kind}, {"file", file}, {"line", line}});
    }
    repairing::write_file(path, to_text({{version_key, baseline_version}, {"findings", findings}}));
}

}  // namespace lanewise::cli
