#include "memory/access_plan.h"

#include <algorithm>

namespace lanewise {

std::vector<Chunk> plan_loads(std::vector<int> positions, int narrowest, int widest) {
    std::sort(positions.begin(), positions.end());
    std::vector<Chunk> chunks;
    for (auto first = positions.begin(); first != positions.end();) {
        const auto end =
            std::lower_bound(first, positions.end(), align_down(*first, widest) + widest);
        int size = narrowest;
        while (align_down(*first, size) != align_down(*std::prev(end), size)) {
            size *= 2;
        }
        chunks.push_back({align_down(*first, size), size});
        first = end;
    }
    return chunks;
}

std::vector<Chunk> plan_loads_without_overhang(std::vector<int> positions, int narrowest,
                                               int widest) {
    const int end =
        align_down(*std::max_element(positions.begin(), positions.end()), narrowest) + narrowest;
    std::vector<Chunk> chunks = plan_loads(std::move(positions), narrowest, widest);
    Chunk piece = chunks.back();
    chunks.pop_back();
    for (; piece.start < end; piece.size /= 2) {
        if (piece.start + piece.size <= end) {
            chunks.push_back(piece);
            piece.start += piece.size;
        }
    }
    return chunks;
}

std::vector<Chunk> plan_stores(std::vector<int> positions, int widest) {
    std::sort(positions.begin(), positions.end());
    positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
    std::vector<Chunk> chunks;
    for (size_t i = 0; i < positions.size(); i += chunks.back().size) {
        const int start = positions[i];
        const auto is_full = [&](int size) {
            return align_down(start, size) == start && i + size <= positions.size() &&
                   positions[i + size - 1] == start + size - 1;
        };
        int size = widest;
        while (!is_full(size)) {
            size /= 2;
        }
        chunks.push_back({start, size});
    }
    return chunks;
}

}  // namespace lanewise
