// Two ways to hold a vector of narrow integers in uint32 words.
#pragma once

#include "ir/halide.h"

#include <optional>

namespace lanewise {

/// The words, laid out as in memory, of a shuffle of vectors whose own words are `sources`.
/// Undefined unless each word of the result is a run of source lanes. Where a vector ends
/// inside a word, the rest of that word may be anything.
Expr shuffle_packed(const Shuffle *op, const std::vector<Expr> &sources);

/// A vector in 16-bit fields. The first half of the words has its even lanes, and the second half
/// its odd ones, so that a mask and a shift are all it takes to get there from packed bytes.
///
/// Sums and multiples are exact even while a field overflows into its neighbour. Anything else
/// needs `fields_are_separate`.
struct PairedLanes {
    Expr words;
    ConstantInterval range;  ///< Of each lane.
    int operations = 0;      ///< How many would otherwise be done once a lane.

    bool fields_are_separate() const { return range >= 0 && range <= 0xffff; }

    /// Whether working in pairs has saved more than unpacking the fields costs.
    bool pays_off() const { return fields_are_separate() && operations >= 4; }

    static PairedLanes of_packed_bytes(const Expr &packed);
    static std::optional<PairedLanes> of_constant(const Expr &e);

    /// The operation `e` on these operands, if it can be done in pairs.
    static std::optional<PairedLanes> of_operation(const Expr &e,
                                                   const std::vector<PairedLanes> &operands);

    Expr unpacked(Type type) const;

    /// The low byte of each lane, laid out as in memory.
    Expr packed_bytes() const;
};

}  // namespace lanewise
