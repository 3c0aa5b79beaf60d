#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace lanewise::cli {

struct FindingKind {
    const char *name;
    const char *summary;
};

inline constexpr std::array<FindingKind, 3> finding_kinds{{
    {"divergent-barrier", "A workgroup barrier that only some invocations may reach"},
    {"dynamic-vector-index",
     "A run-time index into a vector from a uniform or push-constant block"},
    {"wrapped-index", "A buffer index with a product with a negative constant"},
}};

/// Null if there is none of that name.
inline const FindingKind *find_kind(const std::string &name) {
    const auto *found = std::find_if(finding_kinds.begin(), finding_kinds.end(),
                                     [&](const FindingKind &kind) { return name == kind.name; });
    return found == finding_kinds.end() ? nullptr : found;
}

inline std::vector<std::string> kind_names() {
    std::vector<std::string> names(finding_kinds.size());
    std::transform(finding_kinds.begin(), finding_kinds.end(), names.begin(),
                   [](const FindingKind &kind) { return kind.name; });
    return names;
}

}  // namespace lanewise::cli
