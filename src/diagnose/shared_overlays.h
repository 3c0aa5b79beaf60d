#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Keeps Halide from laying one shared or heap allocation over another that is still in use.
///
/// Halide reuses an allocation's memory after the last stage that mentions it, and forgets that a
/// loop may come back to that stage:
///
///     compute a
///     for r:
///       compute b from a
///       compute c from b      // c takes the place of a, which the next r still needs
///
/// So an allocation from outside such a loop is mentioned once more at the end of the loop's body,
/// in a way that computes nothing. Also, when Halide lays wide elements over narrow ones, it rounds
/// the narrow array's size down to whole wide elements. So sizes are first rounded up.
///
/// Needs: a kernel from `HalideLowering::lower_to_thread_loops`.
Stmt protect_shared_overlays(const Stmt &kernel);

}  // namespace lanewise
