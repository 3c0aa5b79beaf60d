#include "runtime/parts.h"

#include <algorithm>
#include <optional>

namespace lanewise::runtime {
namespace {

// A kernel that needs more halvings than this has no locality to speak of, and would crawl.
constexpr size_t max_halvings = 4096;

std::array<Part, 2> halves_of(const Part &part, size_t axis) {
    std::array<Part, 2> halves{part, part};
    halves[0].count[axis] /= 2;
    halves[1].first[axis] += halves[0].count[axis];
    halves[1].count[axis] -= halves[0].count[axis];
    return halves;
}

}  // namespace

void tile_grid(const int32_t *blocks, const uint32_t *max_count, uint64_t max_blocks,
               std::vector<Part> &parts) {
    std::array<uint32_t, axes> step{};
    for (size_t axis = 0; axis < axes; axis++) {
        step[axis] = static_cast<uint32_t>(
            std::min<uint64_t>({static_cast<uint64_t>(blocks[axis]), max_count[axis],
                                std::max<uint64_t>(max_blocks, 1)}));
        max_blocks /= step[axis];
    }
    parts.clear();
    Part part{};
    const auto enter = [&](size_t axis) {
        part.count[axis] = std::min(blocks[axis] - part.first[axis], step[axis]);
        return part.count[axis] > 0;
    };
    for (part.first[2] = 0; enter(2); part.first[2] += part.count[2]) {
        for (part.first[1] = 0; enter(1); part.first[1] += part.count[1]) {
            for (part.first[0] = 0; enter(0); part.first[0] += part.count[0]) {
                parts.push_back(part);
            }
        }
    }
}

const Part *halve_until_within(uint64_t limit, const std::function<uint64_t(const Part &)> &cost,
                               std::vector<Part> &parts) {
    size_t halvings = 0;
    for (size_t i = 0; i < parts.size(); i++) {
        while (cost(parts[i]) > limit) {
            std::optional<std::array<Part, 2>> best;
            uint64_t lowest = UINT64_MAX;
            for (size_t axis = 0; axis < axes; axis++) {
                if (parts[i].count[axis] == 1) {
                    continue;
                }
                const std::array<Part, 2> halves = halves_of(parts[i], axis);
                if (const uint64_t total = cost(halves[0]) + cost(halves[1]); total <= lowest) {
                    lowest = total;
                    best = halves;
                }
            }
            if (!best || ++halvings > max_halvings) {
                return &parts[i];
            }
            parts[i] = (*best)[0];
            parts.insert(parts.begin() + static_cast<ptrdiff_t>(i) + 1, (*best)[1]);
        }
    }
    return nullptr;
}

}  // namespace lanewise::runtime
