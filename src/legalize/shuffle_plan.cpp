#include "legalize/shuffle_plan.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace lanewise {

std::optional<int> ShufflePlan::stride() const {
    if (sources.size() != 1) {
        return std::nullopt;
    }
    const int step = indices.size() > 1 ? indices[1] - indices[0] : 1;
    const auto uneven = std::adjacent_find(indices.begin(), indices.end(),
                                           [&](int a, int b) { return b - a != step; });
    return uneven == indices.end() ? std::optional(step) : std::nullopt;
}

ShufflePlan plan_shuffle(const std::vector<LanePick> &picks,
                         const std::vector<int> &source_widths) {
    ShufflePlan plan{ShufflePlan::Kind::Shuffle, {}, {}};
    std::map<int, int> first_lane_of;
    int total_lanes = 0;
    for (const LanePick &pick : picks) {
        const auto [entry, is_new] = first_lane_of.emplace(pick.source, total_lanes);
        if (is_new) {
            plan.sources.push_back(pick.source);
            total_lanes += source_widths[pick.source];
        }
        plan.indices.push_back(entry->second + pick.lane);
    }
    if (plan.stride() == 1 && total_lanes == static_cast<int>(picks.size())) {
        plan.kind = ShufflePlan::Kind::Identity;
    } else if (plan.stride() == 0) {
        plan.kind = ShufflePlan::Kind::Broadcast;
    }
    return plan;
}

std::vector<LanePick> locate_lanes(const std::vector<int> &indices,
                                   const std::vector<int> &source_widths) {
    std::vector<int> starts(source_widths.size());
    std::exclusive_scan(source_widths.begin(), source_widths.end(), starts.begin(), 0);
    std::vector<LanePick> picks;
    picks.reserve(indices.size());
    for (const int index : indices) {
        const auto start = std::prev(std::upper_bound(starts.begin(), starts.end(), index));
        picks.push_back({static_cast<int>(start - starts.begin()), index - *start});
    }
    return picks;
}

}  // namespace lanewise
