#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Runs SPIRV-Tools' validator for the later of Vulkan 1.1 and the version that `target` names.
/// With LANEWISE_AUDIT=1 in the environment it also audits the module, and a note counts too.
/// A module that fails is a bug in Lanewise, and stops the compile.
void validate_spirv(const std::vector<uint32_t> &spirv, const Target &target);

/// The module as text, in the syntax of spirv-dis.
std::string disassemble_spirv(const std::vector<uint32_t> &spirv);

}  // namespace lanewise
