#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace lanewise::test {

/// Device memory from some byte on, as Halide's Metal runtime keeps it.
struct DeviceHandle {
    std::string *memory;
    uint64_t offset;
};

/// One call of halide_metal_run or its kin.
struct Launch {
    std::string source;
    std::string entry;
    std::array<uint32_t, 3> blocks{};
    std::array<uint32_t, 3> threads{};
    uint32_t shared_bytes = 0;
    std::vector<uint32_t> scalars;
    std::vector<DeviceHandle> buffers;
};

// These stand in for the drivers that Linux lacks. Each throws a std::runtime_error with the words
// of the compiler that refuses a source.

/// Compiles for the CPU, and throws on what Metal leaves undefined. It is in test/metal.
void run_metal(const Launch &launch);

/// Runs through wgpu, on the default Vulkan device.
void run_wgsl(const Launch &launch);

/// Compiles with glslang, and runs nothing.
void compile_hlsl(const Launch &launch);

/// Throws with what the program printed, if it fails.
void run_compiler(const std::vector<std::string> &command);

}  // namespace lanewise::test
