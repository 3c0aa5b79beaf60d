#pragma once

#include "widen/thread_grid.h"

namespace lanewise {

/// What a thread does in the blocks from `first_block` to `last_block` in x, which are expressions
/// for the host. The range may be empty, or reach beyond the end of the grid.
struct SteadyState {
    Stmt body;
    Expr first_block;
    Expr last_block;
};

/// Drops the clamps, comparisons and branches that only the blocks near an edge in x need. For
///
///     let x = block * 16 + thread
///     if (x < width) out[x] = in[max(x - 1, 0)]
///
/// the body is `out[x] = in[x - 1]`, from block 1 to block `width / 16 - 1`.
///
/// This is the steady state of Halide's loop partitioning. Halide finds it only where the algorithm
/// says `likely`, and not for a schedule that says `never_partition`. Here a comparison is taken to
/// go the way that it goes in the middle of a typical image.
SteadyState find_steady_state(const ThreadGrid &grid, const Scope<Expr> &host_lets);

}  // namespace lanewise
