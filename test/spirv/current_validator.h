#pragma once

#include "ir/errors.h"
#include "spirv/paths.h"

namespace lanewise::test {

/// Runs the spirv-val that the set-up found. Unlike the linked SPIRV-Tools, it is sure to be
/// current.
inline bool passes_current_validator(const std::vector<uint32_t> &spirv) {
    const TemporaryFile file("module", ".spv");
    write_entire_file(file.pathname(), spirv.data(), spirv.size() * sizeof spirv[0]);
    return std::system(fmt::format("{:?} --target-env vulkan1.3 {:?} 2>/dev/null",
                                   current_validator, file.pathname())
                           .c_str()) == 0;
}

}  // namespace lanewise::test
