// What the tests of whole pipelines share. A suite that runs kernels has "Vulkan" in its name, so
// that it runs on each driver, and "WideTypes" too if it needs 64-bit types or float16.
#pragma once

#include "device/profile.h"
#include "ir/errors.h"
#include "lanewise/lanewise.h"

#include <gtest/gtest.h>

namespace lanewise::test {

/// The host with Vulkan and no optional type.
Target core_target();

/// The host with Vulkan 1.3 and every type.
Target all_types_target();

/// The Target to run kernels with: the first of those if LANEWISE_TEST_DRIVER is "swiftshader", or
/// else the second. It opens the device, and throws if the driver or validation layer is missing.
Target device_target();

/// What passes know of a Vulkan device that `target` describes.
DeviceProfile vulkan_profile(const Target &target = all_types_target());

/// Options that widen every kernel that may be, however small its grid or its gain.
Options always_widening();
Options never_widening();

/// Seeded noise: the whole range of an integer type, or multiples of 1/64 in [-2, 2) for floats.
Buffer<> noise(Type type, const std::vector<int> &extents, uint32_t seed = 1);

/// Schedules `lanes` lanes of `x` a thread, eight threads a block, and a row of blocks for each
/// `y`.
void schedule_rows(Stage stage, const Var &x, const Var &y, int lanes,
                   TailStrategy tail = TailStrategy::GuardWithIf);

/// Integers have to be equal. Floats may differ by `tolerance` times the larger of one and the
/// expected magnitude, and NaN matches NaN.
testing::AssertionResult same_values(const Buffer<> &expected, const Buffer<> &actual,
                                     double tolerance = 0);

/// Realizes `output` through Lanewise and copies the results back. Throws if the device did not
/// compute them.
Realization run_on_device(const Func &output, const std::vector<int> &extents,
                          const Target &target = device_target(), Options options = {});

/// Makes a pipeline, with its GPU schedule if `on_gpu` and for Halide's CPU back end if not.
using PipelineBuilder = std::function<Func(bool on_gpu)>;

/// Compares the two, for each value of a Tuple.
testing::AssertionResult same_as_cpu(const PipelineBuilder &build, const std::vector<int> &extents,
                                     double tolerance = 0, const Target &target = device_target());

/// Lowers `output` through Lanewise. It needs no device.
std::vector<CompiledKernel> compile_kernels(const Func &output,
                                            const Target &target = all_types_target(),
                                            Options options = {});

/// The message of the Halide error of type `Kind` that `action` throws, or "no error".
template <typename Kind = CompileError, typename Action>
std::string error_of(const Action &action) {
    try {
        action();
    } catch (const Kind &error) {
        return error.what();
    }
    return "no error";
}

}  // namespace lanewise::test
