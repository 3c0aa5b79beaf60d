#pragma once

#include "spirv/module_builder.h"

namespace lanewise::spirv {

/// Removes from a module's three sections the instructions, constants and types that nothing uses,
/// and the private arrays that nothing reads. `bound` is above every id.
///
/// Every operand is taken for an id. A literal that happens to equal one only keeps it alive.
void remove_dead_code(Id bound, Words &annotations, Words &declarations, Words &function);

}  // namespace lanewise::spirv
