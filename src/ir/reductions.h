#pragma once

#include "ir/halide.h"

namespace lanewise {

/// `op` as lets, shuffles and elementwise operations. A saturating sum, whose result depends on
/// the order, takes its lanes one by one; every other reduction is a tree.
Expr expand_reduction(const VectorReduce *op);

}  // namespace lanewise
