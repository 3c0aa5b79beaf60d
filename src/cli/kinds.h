#pragma once

#include <array>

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

}  // namespace lanewise::cli
