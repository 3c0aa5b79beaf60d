#pragma once

#include "ir/halide.h"
#include "lanewise/lanewise.h"

namespace lanewise {

/// Like enable(), for a pipeline that will never be JIT-compiled. It saves compiling Halide's JIT
/// runtime.
void enable_ahead_of_time(Pipeline &pipeline, const Target &target, const Options &options);

}  // namespace lanewise
