// Lanewise's entry point: one call makes a Halide pipeline's GPU kernels legal at any vector width.
#pragma once

#include <Halide.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace lanewise {

/// One form of a kernel. A launch runs the first whose assumptions about alignment hold.
struct KernelVariant {
    /// The kernel after the last pass.
    Halide::Internal::Stmt ir;

    /// Empty where Halide's own code generator prints the kernel.
    std::vector<uint32_t> spirv;
};

struct CompiledKernel {
    /// The stage that the kernel computes: "blur", or "blur.update(0)".
    std::string name;

    Halide::DeviceAPI device_api = Halide::DeviceAPI::None;

    /// Fastest first. The last assumes nothing.
    std::vector<KernelVariant> variants;
};

/// Later releases may add members, so set the ones that you need by name.
struct Options {
    /// If not zero, vectors in the host's loops are split into groups of at most this many lanes.
    /// It tests the legalizer without a GPU.
    int host_lane_limit = 0;

    /// Called for each kernel that Lanewise has compiled, on the compiling thread.
    std::function<void(const CompiledKernel &)> on_kernel;
};

/// From now on `pipeline` compiles through Lanewise, just in time or ahead of time. Compile it for
/// this same `target`. Another call replaces this one, and code compiled earlier is discarded.
void enable(Halide::Pipeline &pipeline, const Halide::Target &target, const Options &options = {});

/// The same for the pipeline that `func.realize` and `func.compile_to_*` use. That is not the one
/// that `Halide::Pipeline(func)` makes.
void enable(Halide::Func &func, const Halide::Target &target, const Options &options = {});

/// The host's Target with Vulkan and all that the selected device offers: see devices.h.
Halide::Target device_target();

}  // namespace lanewise
