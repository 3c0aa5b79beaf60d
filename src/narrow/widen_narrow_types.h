#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Computes 8- and 16-bit integers in 32 bits. Every device can, and on a GPU it is no slower.
/// Upper bits are cleaned only before an operation that can see them, and not where a value's
/// bounds prove them clean.
///
/// Needs: arithmetic and memory already lowered; no 16-bit float, no narrow free variable.
/// Guarantees: all that `check_widened` checks.
Stmt widen_narrow_types(const Stmt &kernel);

/// Stops the compile if a narrow integer is anything but a Load under a Cast, or a Cast under a
/// Store.
void check_widened(const Stmt &kernel);

}  // namespace lanewise
