// A launch runs in parts where one dispatch would pass a limit of the device.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

namespace lanewise::runtime {

constexpr size_t axes = 3;

/// A box of a launch's blocks, x to z.
struct Part {
    std::array<uint32_t, axes> first;
    std::array<uint32_t, axes> count;

    uint64_t blocks() const { return uint64_t{count[0]} * count[1] * count[2]; }
};

/// Fills `parts` with boxes that cover `blocks`, each within `max_count` on every axis and within
/// `max_blocks` in all. They are whole rows where those fit.
void tile_grid(const int32_t *blocks, const uint32_t *max_count, uint64_t max_blocks,
               std::vector<Part> &parts);

/// Halves each of `parts` until its `cost` is at most `limit`, along the axis that lowers the cost
/// most. Returns the first part that it can't bring within the limit, or null.
const Part *halve_until_within(uint64_t limit, const std::function<uint64_t(const Part &)> &cost,
                               std::vector<Part> &parts);

}  // namespace lanewise::runtime
