#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Broadcasts each scalar that serves all lanes of a Select or a call. SPIR-V 1.3 has no such form.
///
/// Guarantees: the operands of a Select or call have its lanes, but for the condition of a lazy
/// if_then_else.
Stmt broadcast_scalar_operands(const Stmt &kernel);

}  // namespace lanewise
