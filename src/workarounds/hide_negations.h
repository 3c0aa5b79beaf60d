#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Keeps a driver from fusing two int32 minima, or two maxima, if one may take a negation: it adds
/// a zero that is known only at run time to the inner one. NVIDIA's driver 580 loses the negation
/// in `max(max(a, -b), c)` and `max(abs(a), b)`. A clamp is safe, and stays as it is.
///
/// The driver also makes such forms, by folding constants, unrolling loops and forwarding stores.
/// So any operation is taken to be one that may fold away; a difference, a complement or a product
/// of two unknowns may become a negation; a Select may become a minimum or a maximum; and memory
/// that the kernel writes may hold any of these.
///
/// Needs: arguments bound; narrow integers widened; no product with a negative constant.
Stmt hide_negations(const Stmt &kernel);

}  // namespace lanewise
