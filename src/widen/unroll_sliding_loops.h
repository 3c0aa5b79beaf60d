#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Unrolls the short loops that slide a load along the row in which `thread` moves, as that of
/// `sum(in(x + r, y))` does. Each tap then has a known alignment, and the taps of a wide thread
/// overlap, so a few aligned loads serve them all.
///
/// Needs, and guarantees: unique names.
Stmt unroll_sliding_loops(const Stmt &body, const std::string &thread);

}  // namespace lanewise
