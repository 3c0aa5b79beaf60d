#pragma once

#include <optional>
#include <vector>

namespace lanewise {

/// One lane of one of several numbered vectors.
struct LanePick {
    int source;
    int lane;
};

/// The cheapest way to gather some lanes into one vector.
struct ShufflePlan {
    enum class Kind {
        Identity,   ///< The result is `sources[0]` as it is.
        Broadcast,  ///< Every lane is lane `indices[0]` of `sources[0]`.
        Shuffle,
    };

    Kind kind;
    std::vector<int> sources;  ///< Only those in use, in order of first use.
    std::vector<int> indices;  ///< Into the concatenation of `sources`.

    /// The step between neighbouring lanes, if there is one source and the step is constant.
    std::optional<int> stride() const;
};

ShufflePlan plan_shuffle(const std::vector<LanePick> &picks, const std::vector<int> &source_widths);

/// Turns indices into the concatenation of some vectors into picks from each.
std::vector<LanePick> locate_lanes(const std::vector<int> &indices,
                                   const std::vector<int> &source_widths);

}  // namespace lanewise
