#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Rejects: `print` and tracing in `kernel`, naming the Func.
void refuse_printing(const Stmt &kernel);

}  // namespace lanewise
