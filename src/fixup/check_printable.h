#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Stops the compile unless `kernel` has the form that emit_spirv needs: what the memory pass, the
/// legalizer and the fix-ups guarantee together. The emitter itself stops at an unknown operation.
void check_printable(const Stmt &kernel);

}  // namespace lanewise
