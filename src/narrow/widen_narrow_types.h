#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Computes 8- and 16-bit integers in 32 bits. Every device can, and on a GPU it is no slower.
/// Upper bits are cleaned only before an operation that can see them, and not where a value's
/// bounds prove them clean.
///
/// For bytes `a`, `b` and `c`, `(a + b) * c` needs no mask, because the store keeps only the low
/// byte. `(a + b) >> 1` needs one before the shift, which would move the carry into that byte.
///
/// Needs: arithmetic and memory already lowered; no 16-bit float, no narrow free variable.
/// Guarantees: all that `verify_widened` checks.
Stmt widen_narrow_types(const Stmt &kernel);

/// Stops the compile if a narrow integer is anything but a Load under a Cast, or a Cast under a
/// Store.
void verify_widened(const Stmt &kernel);

}  // namespace lanewise
