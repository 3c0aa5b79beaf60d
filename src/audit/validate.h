#pragma once

#include "audit/module.h"

namespace lanewise::auditing {

/// Refuses `module` unless SPIRV-Tools finds it valid for Vulkan, with any optional layout rules.
///
/// The validator's time grows with the square of the blocks in a function, and of the functions. So
/// a module with too many is shown to it without its branches and calls, and the result is false.
/// Lowering checks those itself, but not that the constructs nest.
bool validate(const Module &module);

}  // namespace lanewise::auditing
