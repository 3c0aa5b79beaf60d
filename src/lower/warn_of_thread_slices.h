#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Warns of each Func that Halide 21 may have given too little memory. One that is computed by
/// each thread for itself, in shared or heap memory, has a slice for each of its consumer's threads
/// and is indexed by those of the whole block. The lowered kernel no longer shows whether the two
/// counts differ, so this goes by signs: a branch around the Func, and a barrier in the kernel.
void warn_of_thread_slices(const Stmt &kernel);

}  // namespace lanewise
