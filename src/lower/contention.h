#pragma once

#include "ir/halide.h"

namespace lanewise {

/// The buffers in which no two threads of `kernel` can make atomic updates to the same element:
/// private allocations, and buffers with one such update, whose index is a sum of constant
/// multiples of loop variables that tells all threads apart.
std::set<std::string> uncontended_buffers(const Stmt &kernel);

}  // namespace lanewise
