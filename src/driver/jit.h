#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Lets JIT-compiled pipelines call Lanewise's runtime. Call it on every compile, since
/// JITSharedRuntime::release_all forgets the symbols. It opens no device.
void export_runtime_to_jit();

}  // namespace lanewise
