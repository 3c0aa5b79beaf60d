#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Writes `max(x, -x)` as `abs(x)`, and `min(x, -x)` as `-abs(x)`. NVIDIA's driver 580 can lose the
/// negation when it fuses such a pair with the next `min` or `max`.
///
/// Guarantees: no signed Min or Max has a value and its negation as operands.
Stmt use_integer_abs(const Stmt &kernel);

}  // namespace lanewise
