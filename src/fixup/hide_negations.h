#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Adds a zero that is known only at run time to what may be a negation, where an int32 minimum or
/// maximum takes it. NVIDIA's driver 580 loses the negation when it fuses two of these, as in
/// `max(max(a, -b), c)` or `max(abs(a), b)`.
///
/// The driver also makes negations, by folding constants, unrolling loops and forwarding stores.
/// So any difference, complement or product of two unknowns counts, and so does whatever is read
/// from memory that the kernel writes. A Select counts as a minimum, since it may become one.
///
/// Needs: arguments bound; narrow integers widened; no product with a negative constant.
/// Guarantees: no operand of an int32 Min, Max or Select can fold to a negation.
Stmt hide_negations(const Stmt &kernel);

}  // namespace lanewise
