#pragma once

#include "spirv/function_builder.h"

namespace lanewise::spirv {

/// Prints the node `e`, which computes a value from those of its operands alone: a constant,
/// arithmetic, a conversion, a Broadcast, a Shuffle or a pure call. `operands` are the ids of
/// `operands_of(e)`.
Id print_operation(FunctionBuilder &function, const Expr &e, const Words &operands);

}  // namespace lanewise::spirv
