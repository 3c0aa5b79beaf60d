#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Computes in unsigned types the signed sums, products and left shifts that may overflow. Lowered
/// arithmetic counts on wrapping, which the languages that derive from C leave undefined.
///
/// Nodes that `kernel` shares with `original` stay signed: Halide promises that they don't
/// overflow, and a compiler can use that in addresses.
Stmt wrap_signed_overflow(const Stmt &kernel, const Stmt &original);

}  // namespace lanewise
