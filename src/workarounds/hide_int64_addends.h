#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Keeps a driver from seeing the constant in a 64-bit sum or difference: `x + 3` becomes
/// `x + (3 + zero)`, with a zero that is known only at run time.
///
/// NVIDIA's driver 580 can take two such sums for one if their constants are equal. In
/// `abs(i64(b % 7) - 3)` at two lanes, lane 0 gets the value of lane 1. A negation, `0 - x`, goes
/// wrong too, so a zero is hidden like any other constant.
///
/// Needs: arguments bound; ramps expanded.
/// Guarantees: no 64-bit integer Add or Sub has a constant operand, except to hide it.
Stmt hide_int64_addends(const Stmt &kernel);

}  // namespace lanewise
