#pragma once

#include "ir/halide.h"

namespace lanewise {

/// The buffers in which no two threads of `kernel` can make atomic updates to the same element:
/// private allocations, and buffers with one such update, whose index is a sum of constant
/// multiples of loop variables that tells all threads apart.
///
/// The index has to read like a number whose digits are the loop variables: each weight must exceed
/// the largest sum of the smaller terms. With 64 threads and a serial `i` below 4,
///
///     block * 256 + thread * 4 + i      tells threads apart, since 4 > 3 and 256 > 63 * 4 + 3
///     block * 256 + thread * 2 + i      does not: thread 0 at i = 2 meets thread 1 at i = 0
std::set<std::string> uncontended_buffers(const Stmt &kernel);

}  // namespace lanewise
