#pragma once

#include "audit/module.h"

namespace lanewise::auditing {

struct Validation {
    /// What was not checked, for the user.
    std::vector<std::string> remarks;

    /// What the validator found wrong in a module that may follow newer rules than it knows.
    std::string objection;
};

/// Refuses `module` unless SPIRV-Tools finds it valid for Vulkan, with any optional layout rules.
///
/// The validator's time grows with the square of the blocks in a function, and of the functions. So
/// a module with too many is shown to it without its branches and calls. Lowering checks those
/// itself, but not that the constructs nest.
Validation validate(const Module &module);

}  // namespace lanewise::auditing
