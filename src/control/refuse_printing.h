#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Rejects: tracing in `kernel`, and `print` unless it `can_print`, naming the Func.
void refuse_printing(const Stmt &kernel, bool can_print);

}  // namespace lanewise
