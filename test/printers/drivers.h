#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace lanewise::test {

/// One call of halide_metal_run or its kin.
struct Launch {
    std::string source;
    std::string entry;
    std::array<uint32_t, 3> blocks{};
    std::array<uint32_t, 3> threads{};
    uint32_t shared_bytes = 0;
    std::vector<uint32_t> scalars;
    std::vector<std::string *> buffers;
};

// These stand in for the drivers that Linux lacks. Each throws a std::runtime_error with the words
// of the compiler that refuses a source.

/// Compiles with clang against test/printers/metal, and runs a CPU thread for each invocation. The
/// threads of a threadgroup must all reach each barrier, and undefined integer arithmetic traps.
void run_metal(const Launch &launch);

/// Runs through wgpu, on the default Vulkan device.
void run_wgsl(const Launch &launch);

/// Compiles with glslang, and runs nothing.
void compile_hlsl(const Launch &launch);

}  // namespace lanewise::test
