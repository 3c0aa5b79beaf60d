#pragma once

#include <vector>

#include "runtime/parts.h"
#include "table/kernel_table.h"

namespace lanewise::runtime {

/// All numbers from `lowest` to `highest`. A double holds every int32 and float32.
struct Interval {
    double lowest;
    double highest;
};

/// Gives each of a kernel's `terms` an interval that holds its value in every thread of a dispatch.
/// `words` are those of that dispatch, and `threads` its threads a block, x to z.
///
/// The index `(first_block + block) * 16 + thread + offset` with blocks 100 to 199 and an offset of
/// 8 gives [100, 199] * 16 + [0, 15] + 8, which is [1608, 3207].
void evaluate_terms(const std::vector<table::Term> &terms, const uint32_t *words, const Part &part,
                    const int32_t *threads, std::vector<Interval> &intervals);

}  // namespace lanewise::runtime
