#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Moves the lets that use a thread's id from outside the thread loops to where they are used.
///
/// Halide numbers the threads of a block, to give each its slice of an allocation, in a let that
/// stands outside the loops that define those ids. It counts on its simplifier to substitute that
/// let. Where the block's shape is known only at run time, a part of it stays, and ends up in the
/// host's code:
///
///     let t = .thread_id_y * width              // .thread_id_y means nothing here
///     gpu_block: gpu_thread .thread_id_y: gpu_thread .thread_id_x:
///       g[i * threads + t + .thread_id_x] = ...
Stmt sink_thread_ids(const Stmt &pipeline);

}  // namespace lanewise
