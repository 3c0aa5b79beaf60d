#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Turns code in which some lanes may be masked off into a loop over the lanes.
///
/// A GPU has no masked vector accesses, so each lane of each access would need a branch of its own.
/// The tail of a guarded loop would then be many times the size of the rest of the kernel, and the
/// time to validate and compile it would grow with the square of its lanes. Instead,
///
///     out[ramp(x, 1, 16)] = in[ramp(x, 1, 16)] + 1, where ramp(x, 1, 16) < width
///
/// becomes
///
///     if (x < width && x + 15 < width) {
///       out[ramp(x, 1, 16)] = in[ramp(x, 1, 16)] + 1
///     } else {
///       for lane: if (x + lane < width) out[x + lane] = in[x + lane] + 1
///     }
///
/// The first branch is left out where Halide has made that test already, or the mask comes from
/// memory.
///
/// Needs: checks lowered.
/// It is an optimization. Atomic updates, and masks under a reduction, stay as they are.
Stmt loop_over_masked_lanes(const Stmt &kernel);

}  // namespace lanewise
