// How to cover some elements of an array with aligned accesses. Positions and sizes count elements
// from an origin that is a multiple of the widest access.
#pragma once

#include <vector>

namespace lanewise {

/// A power-of-two number of elements, at a multiple of that number.
struct Chunk {
    int start;
    int size;

    bool operator==(const Chunk &other) const { return start == other.start && size == other.size; }
};

/// For each block of `widest` elements that holds any of `positions`, the smallest chunk of at
/// least `narrowest` elements that holds them all. Ascending.
std::vector<Chunk> plan_loads(std::vector<int> positions, int narrowest, int widest);

/// The same, but the last chunk is cut up if it would go past the `narrowest` elements around the
/// last position. Positions 0 to 2 of 4 take the chunks 0 to 1, and 2.
std::vector<Chunk> plan_loads_without_overhang(std::vector<int> positions, int narrowest,
                                               int widest);

/// The fewest chunks of at most `widest` elements that hold exactly `positions`. Ascending.
std::vector<Chunk> plan_stores(std::vector<int> positions, int widest);

/// The multiple of the power of two `size` at or below `position`.
constexpr int align_down(int position, int size) {
    return position & -size;
}

}  // namespace lanewise
