#pragma once

#include "lanewise/audit.h"

namespace lanewise::cli {

inline bool has_line(const FindingStep &step) {
    return step.line != 0 && !step.file.empty();
}

/// The steps that say where a finding is: its barrier or access, and a barrier's branch.
inline std::vector<const FindingStep *> places_of(const Finding &finding) {
    std::vector<const FindingStep *> places;
    for (const FindingStep &step : finding.steps) {
        if (places.empty() || step.role == "branch") {
            places.push_back(&step);
        }
    }
    return places;
}

}  // namespace lanewise::cli
