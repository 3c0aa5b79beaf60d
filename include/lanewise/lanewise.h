// Lanewise's entry point: one call makes a Halide pipeline's GPU kernels legal at any vector width.
#pragma once

#include <lanewise/compiled_kernel.h>
#include <lanewise/export.h>

#include <Halide.h>

#include <functional>
#include <string>
#include <vector>

namespace lanewise {

/// Later releases may add members, so set the ones that you need by name.
struct Options {
    /// If not zero, vectors in the host's loops are split into groups of at most this many lanes.
    /// It tests the legalizer without a GPU.
    int host_lane_limit = 0;

    /// Called for each kernel that Lanewise has compiled, on the compiling thread.
    std::function<void(const CompiledKernel &)> on_kernel;

    /// Optimizations and workarounds that are not to run, by name. Turning them off one at a time
    /// finds the pass behind a wrong result.
    std::vector<std::string> disabled_passes = {};

    /// Takes the device's own float32 functions and division, and its fused float16 arithmetic.
    /// A kernel with any `strict_float` operation is compiled without it.
    bool fast_math = false;

    /// The name of a set of limits, such as "android-2022". A Vulkan kernel that can't run within
    /// them is a compile error.
    std::string device = {};

    /// Lets a thread do the work of several neighbours as one vector. Results don't change, except
    /// that outside `strict_float` a driver may fuse other products and sums.
    bool widen = true;

    /// Sets the member `name` from text, as a generator's `lanewise.NAME=VALUE` does. A list is
    /// separated by commas. An unknown name or a bad value is a Halide::CompileError.
    LANEWISE_API void set(const std::string &name, const std::string &value);

private:
    /// A line here lets `set`, and so generators, CMake and Python, reach a member.
    template <typename Visitor>
    void visit_by_name(const Visitor &visit) {
        visit("device", device);
        visit("fast_math", fast_math);
        visit("widen", widen);
        visit("disabled_passes", disabled_passes);
        visit("host_lane_limit", host_lane_limit);
    }
};

/// From now on `pipeline` compiles through Lanewise, just in time or ahead of time. Compile it for
/// this same `target`. Another call replaces this one, and code compiled earlier is discarded.
LANEWISE_API void enable(Halide::Pipeline &pipeline, const Halide::Target &target,
                         const Options &options = {});

/// The same for the pipeline that `func.realize` and `func.compile_to_*` use. That is not the one
/// that `Halide::Pipeline(func)` makes.
LANEWISE_API void enable(Halide::Func &func, const Halide::Target &target,
                         const Options &options = {});

/// The host's Target with Vulkan and all that the selected device offers: see devices.h.
LANEWISE_API Halide::Target device_target();

/// What Lanewise makes of each kernel of `pipeline`, which may be a Func. It needs no device, and
/// `pipeline` stays as it is, enabled or not.
LANEWISE_API std::vector<CompiledKernel>
inspect(Halide::Pipeline pipeline, const Halide::Target &target, const Options &options = {});

/// The device interface of JIT-compiled pipelines, for `buffer.copy_to_device(...)` and its kin. It
/// opens no device. AOT programs have `lanewise_device_interface()` in runtime.h.
LANEWISE_API const halide_device_interface_t *device_interface();

}  // namespace lanewise
