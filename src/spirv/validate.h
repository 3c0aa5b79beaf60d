#pragma once

#include "device/profile.h"
#include "ir/halide.h"

namespace lanewise {

/// Runs SPIRV-Tools' validator for the device's Vulkan version. With LANEWISE_AUDIT=1 in the
/// environment it also audits the module, and a note counts too. A module that fails is a bug in
/// Lanewise, and stops the compile. Of one with a capability that is newer than the linked
/// validator, only the other parts are validated.
void validate_spirv(const std::vector<uint32_t> &spirv, const DeviceProfile &device);

/// The module as text, in the syntax of spirv-dis.
std::string disassemble_spirv(const std::vector<uint32_t> &spirv);

}  // namespace lanewise
