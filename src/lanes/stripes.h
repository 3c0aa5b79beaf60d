#pragma once

#include "ir/linear_form.h"

#include <optional>

namespace lanewise {

/// A way to deal an array's elements out to lanes, like cards: `width` elements to each of `lanes`
/// lanes, and then round again. With a width of 2 and 3 lanes:
///
///     element      0 1 2 3 4 5 6 7 8 9
///     its lane     0 0 1 1 2 2 0 0 1 1
///     its place    0 1 0 1 0 1 2 3 2 3
struct Stripes {
    int64_t width = 1;
    int64_t lanes = 1;

    /// The elements that a lane needs room for, if the array has `size`.
    int64_t places(int64_t size) const;

    /// The place of the element `index`, if it is sure to belong to the lane `lane`.
    std::optional<LinearForm> own_place(const LinearForm &index, const LinearForm &lane) const;

    /// Where an element may be that belongs to any lane. A shuffle takes the same variable from all
    /// lanes, so each place that the element may have needs one.
    struct Source {
        struct Candidate {
            Expr place;      ///< The same in all lanes.
            Expr condition;  ///< Under which the element has that place.
        };
        Expr lane;
        std::vector<Candidate> candidates;
    };

    /// Empty if the element `index`, of `size` in all, may have too many places.
    std::optional<Source> source_of(const LinearForm &index, int64_t size) const;
};

}  // namespace lanewise
