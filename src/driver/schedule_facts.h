#pragma once

#include "matrices/offer_matrices.h"

#include <set>

namespace lanewise {

/// What a pipeline's Funcs say about its kernels, and their IR does not.
struct ScheduleFacts {
    static ScheduleFacts of(const std::vector<Function> &outputs);

    /// The Funcs whose schedules show that they need no atomics.
    std::set<std::string> race_free;
    /// The Funcs without updates. Two stores to one of their elements store the same.
    std::set<std::string> pure;
    MatrixObstacles matrix_obstacles;
};

}  // namespace lanewise
