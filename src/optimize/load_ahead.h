#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Starts a loop's loads from device memory together, so that their waits overlap. It serves the
/// innermost loops without branches, in two cases.
///
/// - The loop updates a buffer, as a scan does. A driver keeps each load behind the store before
/// it,
///   even where the two are a constant distance apart.
/// - The grid is fixed, and so small that a GPU has no other threads to run during a wait. The loop
///   is then unrolled first.
///
/// Needs: atomics lowered.
/// It is an optimization: a load moves to the top of its loop's body, unless a store on the way may
/// change what it reads.
Stmt load_ahead(const Stmt &kernel);

}  // namespace lanewise
