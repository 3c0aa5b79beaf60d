// Halide turns a strided vector load into a dense one that goes a little past the last element, and
// pads the Func's allocation to match. It pads only the host's copy, and Metal has no robust
// access.
#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Whether a Metal kernel of `pipeline` reads a buffer that Halide has padded.
bool counts_on_padding(const Stmt &pipeline);

/// Halide's `stage_strided_loads`, except that it pads no buffer that a Metal kernel reads.
Stmt stage_loads_within_buffers(const Stmt &pipeline);

}  // namespace lanewise
