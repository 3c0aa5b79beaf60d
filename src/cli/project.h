#pragma once

#include "lanewise/audit.h"

#include <filesystem>

namespace lanewise::cli {

/// A project file: what the host gives each shader, and the findings that the project accepts.
class Project {
public:
    /// Without a path, it gives and suppresses nothing.
    explicit Project(const std::optional<std::string> &path);

    AuditOptions options_for(const std::string &module);

    /// The reason, if the finding is suppressed.
    std::optional<std::string> suppression_of(const std::string &module, const Finding &finding);

    /// A line for each entry that nothing has matched so far.
    std::vector<std::string> unused_entries() const;

private:
    struct Entry {
        std::string place;
        std::string modules = "*";
        bool is_used = false;
    };
    struct Setting : Entry {
        AuditOptions options;
    };
    struct Suppression : Entry {
        std::string kind;
        std::string source;
        uint32_t line = 0;
        std::string reason;
    };

    std::filesystem::path folder_;
    std::vector<Setting> settings_;
    std::vector<Suppression> suppressions_;
};

}  // namespace lanewise::cli
