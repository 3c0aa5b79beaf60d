#pragma once

#include "lanewise/lanewise.h"
#include "matrices/offer_matrices.h"

#include <optional>

namespace lanewise {

/// Undoes the ways in which Halide 21 miscompiles GPU schedules.
///
/// By the time that a custom pass sees the pipeline, the damage can't be read from it: allocations
/// have been merged, and the simplifier may have deleted accesses that it found out of bounds. So
/// a pipeline that shows signs of such a schedule is lowered again from its Funcs, by Halide's own
/// passes, with corrections in between:
///
/// - `async` and `memoize` are dropped where they would lose track of data on the device.
/// - A `parallel` loop inside a kernel becomes serial.
/// - See private_funcs.h, thread_slices.h and shared_overlays.h for the rest.
///
/// Lanes get their barriers on the same way, and matrix products their second form, since both need
/// the stages and coordinates that Halide's lowering erases. `obstacles` is filled in.
///
/// `pipeline` is what Halide made of `outputs`. The result replaces it, and has been through no
/// custom pass. It is empty if there was nothing to correct.
std::optional<Stmt> mend_schedule(const Stmt &pipeline, const std::vector<Function> &outputs,
                                  const Target &target, const Options &options,
                                  MatrixObstacles &obstacles);

}  // namespace lanewise
