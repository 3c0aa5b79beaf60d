// What one run of `lanewise audit` has found.
#pragma once

#include "lanewise/audit.h"

#include <deque>
#include <set>

namespace lanewise::cli {

/// A hazard in the source, which each variant of a shader may have.
struct SourceFinding {
    /// As the first of the modules has it.
    Finding finding;
    std::vector<std::string> modules;

    std::optional<std::string> suppression;
    bool is_in_baseline = false;

    bool is_accepted() const { return suppression || is_in_baseline; }
};

struct AuditedModule {
    std::string path;
    std::optional<std::string> error;
    bool is_skipped = false;
    std::vector<std::pair<Finding, const SourceFinding *>> findings;
    std::vector<std::string> remarks;
};

struct AuditRun {
    std::vector<AuditedModule> modules;
    std::deque<SourceFinding> findings;
    bool has_baseline = false;

    /// Empty for all kinds.
    std::set<std::string> kinds;

    bool reports(const std::string &kind) const { return kinds.empty() || kinds.count(kind) != 0; }
};

std::string to_lines(const AuditRun &run);
std::string to_json(const AuditRun &run);
std::string to_sarif(const AuditRun &run);

}  // namespace lanewise::cli
