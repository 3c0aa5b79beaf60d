#pragma once

#include "driver/pass.h"

namespace lanewise {

// The passes, in the order in which they run. The control passes, which have a list of their own in
// control/control_passes.cpp, come between the first list and the rest.

/// For every API.
extern const PassList preparing_passes;

/// For Vulkan and Metal: once for the kernel, once for each level of optional features, once for
/// each form of float16 arithmetic at that level, and then once for each variant of that.
extern const PassList kernel_passes;
extern const PassList feature_passes;
extern const PassList arithmetic_passes;
extern const PassList variant_passes;

/// For WebGPU, D3D12 and OpenCL, whose kernels Halide's code generators print.
extern const PassList printer_passes;

/// In `disabled_passes`, these leave out the variants with native 16-bit arithmetic.
constexpr char native_float16_name[] = "use_native_float16";
constexpr char native_int16_name[] = "use_native_int16";

/// Rejects: a name in `options.disabled_passes` that is no optimization or workaround.
void refuse_unknown_passes(const Options &options);

}  // namespace lanewise
