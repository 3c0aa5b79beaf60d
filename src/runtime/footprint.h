#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "runtime/parts.h"
#include "table/kernel_table.h"

namespace lanewise::runtime {

/// All numbers from `lowest` to `highest`. A double holds every int32 and float32.
struct Interval {
    double lowest;
    double highest;
};

/// What is known of one term.
///
/// A remainder that wraps around, such as [-2, 5] % 100, is two short intervals, [98, 99] and
/// [0, 5]. The terms that follow from it keep those two cases apart, and so a boundary condition
/// that mirrors the first case back to [0, 1] is seen to stay near the edge.
struct Bounds {
    std::array<Interval, 2> cases;
    std::optional<size_t> split_by;  // the remainder's term; without one, the cases are the same

    Interval hull() const {
        return {std::min(cases[0].lowest, cases[1].lowest),
                std::max(cases[0].highest, cases[1].highest)};
    }
};

/// Gives each of a kernel's `terms` bounds that hold its value in every thread of a dispatch.
/// `words` are those of that dispatch, and `threads` its threads a block, x to z.
///
/// The index `(first_block + block) * 16 + thread + offset` with blocks 100 to 199 and an offset of
/// 8 gives [100, 199] * 16 + [0, 15] + 8, which is [1608, 3207].
void evaluate_terms(const std::vector<table::Term> &terms, const uint32_t *words, const Part &part,
                    const int32_t *threads, std::vector<Bounds> &bounds);

}  // namespace lanewise::runtime
