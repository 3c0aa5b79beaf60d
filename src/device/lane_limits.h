#pragma once

#include "ir/halide.h"

#include <optional>

namespace lanewise {

/// The widest vector that Lanewise takes. The size of a kernel grows with its lanes.
constexpr int max_vector_lanes = 4096;

/// Stops the compile if `kernel` has a vector wider than `max_vector_lanes`.
void refuse_excessive_lanes(const Stmt &kernel);

/// The lanes of the vectors in `kernel`, widest first, each once.
std::vector<int> vector_widths(const Stmt &kernel);

/// The vector widths that a code generator can print. One lane is always among them.
class LaneLimits {
public:
    static LaneLimits up_to(int lanes);

    /// `widths` ascend.
    explicit LaneLimits(std::vector<int> widths) : widths_(std::move(widths)) {}

    bool allows(int lanes) const;

    /// Consecutive lanes of a vector.
    struct Group {
        int first;
        int count;
    };

    /// Cuts `lanes` lanes into groups, each as wide as is allowed.
    std::vector<Group> groups(int lanes) const;

private:
    std::vector<int> widths_;  // ascending
};

}  // namespace lanewise
