#pragma once

#include "ir/ranges.h"

namespace lanewise {

/// A call of one of Halide's intrinsics, with `args` in place of its own, in the basic set.
/// Undefined if it has no meaning in a kernel.
Expr lower_halide_intrinsic(const Call *call, const std::vector<Expr> &args, const Ranges &ranges);

}  // namespace lanewise
