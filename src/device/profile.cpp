#include "device/profile.h"

#include "ir/errors.h"
#include "ir/forms.h"

namespace lanewise {
namespace {

const DeviceFeature always{true, ""};

// Halide's code generators take more than quadratic time in the length of a kernel.
constexpr int64_t most_printed_operations = 40'000;

DeviceFeature promised_by(const Target &target, Target::Feature flag) {
    return target.has_feature(flag) ? always : DeviceFeature{false, Target::feature_to_name(flag)};
}

DeviceProfile printed_by_lanewise(const std::string &name) {
    DeviceProfile device;
    device.name = name;
    device.most_operations = 200'000;
    device.can_print = true;
    device.most_widening = 16;
    device.widens_shared_memory = true;
    device.control.has_return = true;
    device.control.has_compare_and_swap = true;
    device.control.barriers_may_depend_on_memory = true;
    device.control.has_several_shared_allocations = true;
    device.wraps_signed_overflow = true;
    device.has_atomics = true;
    return device;
}

DeviceProfile vulkan(const Target &target) {
    DeviceProfile device = printed_by_lanewise("Vulkan");
    device.vulkan_minor = target.has_feature(Target::VulkanV13)   ? 3
                          : target.has_feature(Target::VulkanV12) ? 2
                                                                  : 1;
    device.workarounds = {"avoid_opaque_calls",      "compare_int64_unsigned",
                          "expand_float64_rounding", "hide_float16_roundings",
                          "hide_int64_addends",      "hide_int64_factors",
                          "hide_negations",          "subtract_negative_multiples"};
    device.has_strict_operations = true;
    device.has_padded_buffers = true;
    // NVIDIA's driver fails at half of this, and the runtime then names the Func. Others go on.
    device.most_private_bytes = 32 << 10;
    device.has_subgroups = device.has_float_atomics = device.has_matrices = true;
    device.int8 = promised_by(target, Target::VulkanInt8);
    device.int16 = promised_by(target, Target::VulkanInt16);
    device.int64 = promised_by(target, Target::VulkanInt64);
    device.float16 = promised_by(target, Target::VulkanFloat16);
    device.float64 = promised_by(target, Target::VulkanFloat64);
    for (const table::FeatureNames &names : table::feature_names) {
        for (const std::string &flag : split_string(std::string(names.flags), " ")) {
            if (!flag.empty() && target.has_feature(Target::feature_from_name(flag))) {
                device.promised_features |= names.feature;
            }
        }
    }
    device.atomics64 = device.int64;
    return device;
}

DeviceProfile printed_by_halide(const std::string &name) {
    DeviceProfile device;
    device.name = name;
    device.is_printed_by_halide = true;
    device.most_operations = most_printed_operations;
    // Halide prints no wider access than that.
    device.most_widening = 4;
    device.int8 = device.int16 = device.float16 = always;
    return device;
}

DeviceProfile metal(const Target &target) {
    DeviceProfile device = printed_by_lanewise("Metal");
    device.int8 = device.int16 = device.int64 = device.float16 = always;
    device.workarounds = {"avoid_opaque_calls", "hide_dividends"};
    // Halide's runtime turns Metal's fast math off.
    device.has_accurate_math = true;
    device.has_exact_division = true;
    // An iPhone may be older than SIMD functions, and an Intel Mac's groups have any size.
    if (target.os == Target::OSX && target.arch == Target::ARM) {
        device.has_subgroups = device.has_float_atomics = true;
        device.known_subgroup_size = 32;
    }
    return device;
}

// OpenCL C 1.2, which is what a driver compiles unless it is told otherwise. Its barriers may
// depend on memory, but PoCL miscompiles those.
DeviceProfile opencl(const Target &target) {
    DeviceProfile device = printed_by_halide("OpenCL");
    device.lanes = LaneLimits({1, 2, 3, 4, 8, 16});
    device.int64 = always;
    device.float64 = promised_by(target, Target::CLDoubles);
    device.has_accurate_math = true;
    device.has_atomics = true;
    device.atomics64 = promised_by(target, Target::CLAtomics64);
    device.has_textures = true;
    device.printer.has_bool_vectors = false;
    device.printer.has_narrow_arrays = true;
    device.printer.functions.multiply_high = "mul_hi";
    device.printer.functions.count_ones = "popcount";
    device.printer.functions.leading_zeros = "clz";
    return device;
}

// WGSL and HLSL compilers run a uniformity analysis of their own, which refuses a barrier that
// depends on memory.
DeviceProfile webgpu() {
    DeviceProfile device = printed_by_halide("WebGPU");
    device.control.has_several_shared_allocations = true;
    device.wraps_signed_overflow = true;
    device.printer.functions.count_ones = "countOneBits";
    device.printer.functions.leading_zeros = "countLeadingZeros";
    device.printer.functions.trailing_zeros = "countTrailingZeros";
    return device;
}

// Shader model 5.1.
DeviceProfile d3d12() {
    DeviceProfile device = printed_by_halide("D3D12");
    device.control.has_several_shared_allocations = true;
    device.wraps_signed_overflow = true;
    device.printer.has_typed_buffers = true;
    device.printer.functions.multiply_add = "mad";
    device.printer.functions.count_ones = "countbits";
    device.printer.functions.highest_bit = "firstbithigh";
    return device;
}

std::optional<DeviceProfile> profile_of_api(DeviceAPI api, const Target &target) {
    switch (api) {
    case DeviceAPI::Vulkan:
        return vulkan(target);
    case DeviceAPI::Metal:
        return metal(target);
    case DeviceAPI::OpenCL:
        return opencl(target);
    case DeviceAPI::WebGPU:
        return webgpu();
    case DeviceAPI::D3D12Compute:
        return d3d12();
    default:
        return std::nullopt;
    }
}

}  // namespace

std::optional<DeviceProfile> DeviceProfile::of(DeviceAPI api, const Target &target,
                                               const Options &options) {
    std::optional<DeviceProfile> device = profile_of_api(api, target);
    if (device) {
        device->api = api;
        device->named_device = find_named_device(options.device);
        device->keeps_checks = !target.has_feature(Target::NoAsserts);
        device->has_large_buffers = target.has_large_buffers();
        device->is_strict_float = target.has_feature(Target::StrictFloat);
        device->float_mode = device->is_strict_float ? FloatMode::Strict
                             : options.fast_math     ? FloatMode::Fast
                                                     : FloatMode::Exact;
        device->host_negates_comparisons = target.arch == Target::X86;
        device->disabled_passes = {options.disabled_passes.begin(), options.disabled_passes.end()};
        const auto is_on = [&](const char *name) {
            return device->disabled_passes.count(name) == 0;
        };
        device->weighs_widening = is_on(weigh_widening_name);
        device->has_subgroups &= is_on(subgroups_name);
        device->has_float_atomics &= is_on(float_atomics_name);
        device->has_matrices &= is_on(matrices_name);
        if (!options.widen) {
            device->disabled_passes.insert("widen");
        }
    }
    return device;
}

ControlFeatures ControlFeatures::of(DeviceAPI api) {
    // A program that lowers its own kernels hands them to Halide's code generator.
    if (api == DeviceAPI::Metal) {
        ControlFeatures features;
        features.barriers_may_depend_on_memory = true;
        return features;
    }
    const std::optional<DeviceProfile> device = DeviceProfile::of(api, Target());
    return device ? device->control : ControlFeatures();
}

DeviceProfile DeviceProfile::with_native_float16() const {
    DeviceProfile device = *this;
    device.float16 = always;
    device.float16_form = Float16Form::Native;
    return device;
}

uint32_t DeviceProfile::float_controls() const {
    if (float_mode == FloatMode::Fast) {
        return 0;
    }
    // Subnormals slow some GPUs' arithmetic down, and Halide promises them only if it is strict.
    return table::RoundToEven | table::KeepSpecialValues |
           (float_mode == FloatMode::Strict ? uint32_t{table::KeepSubnormals} : 0);
}

DeviceFeature DeviceProfile::feature_for(Type type) const {
    switch (type.is_handle() ? 0 : type.bits()) {
    case 8:
        return int8;
    case 16:
        return type.is_float() ? float16 : int16;
    case 64:
        return type.is_float() ? float64 : int64;
    default:
        return always;
    }
}

void DeviceProfile::require(Type type, const std::string &func) const {
    const DeviceFeature feature = feature_for(type);
    if (feature) {
        return;
    }
    if (feature.missing_flag.empty()) {
        refuse(func,
               "computes with {}, and {} kernels have no {}. Use a 32-bit type, or "
               "schedule the Func on the host.",
               type.element_of(), name, int64 ? "float64" : "64-bit types");
    }
    refuse(func, "computes with {}. Add {} to the target, or use a 32-bit type.", type.element_of(),
           feature.missing_flag);
}

bool DeviceProfile::is_native(const Expr &e) const {
    // Halide's pow is not C's at a base of zero.
    static const std::set<std::string> library{"exp",  "log",  "sin",   "cos",   "tan",
                                               "asin", "acos", "atan",  "atan2", "sinh",
                                               "cosh", "tanh", "asinh", "acosh", "atanh"};
    const auto *call = e.as<Call>();
    if (!call) {
        return has_exact_division && e.as<Div>() && e.type().is_float();
    }
    if (call->is_intrinsic({Call::image_load, Call::image_store})) {
        return has_textures;
    }
    if (call->is_intrinsic(Call::strict_div) || is_math_call(call, "sqrt")) {
        return has_exact_division;
    }
    const std::optional<MathCall> math = MathCall::match(call);
    return has_accurate_math && math && library.count(math->function) != 0;
}

}  // namespace lanewise
