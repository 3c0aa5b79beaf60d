// Halide turns a strided vector load into a dense one that goes a little past the last element, and
// pads the Func's allocation to match. Halide's runtimes pad only the host's copy, and
// neither Metal nor OpenCL has robust access.
#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Whether a kernel of `pipeline` reads a buffer that is padded on the host and not on its device.
bool counts_on_padding(const Stmt &pipeline, const Target &target);

/// Halide's `stage_strided_loads`, except that it pads no buffer that such a kernel reads.
Stmt stage_loads_within_buffers(const Stmt &pipeline, const Target &target);

}  // namespace lanewise
