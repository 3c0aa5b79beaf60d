#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Stops the compile unless `kernel` has the form that emit_spirv needs: what the memory pass, the
/// legalizer and `expand_ramps` guarantee together. The emitter itself stops at an unknown
/// operation.
void verify_printable(const Stmt &kernel);

}  // namespace lanewise
