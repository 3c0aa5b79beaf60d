#include "portable/api_features.h"

#include "ir/errors.h"

namespace lanewise {
namespace {

// Halide's runtime turns Metal's fast math off.
ApiFeatures metal() {
    ApiFeatures api;
    api.name = "Metal";
    api.has_narrow_arrays = true;
    api.has_accurate_math = true;
    api.has_exact_division = true;
    api.functions.multiply_high = "mulhi";
    api.functions.count_ones = "popcount";
    api.functions.leading_zeros = "clz";
    api.functions.trailing_zeros = "ctz";
    api.functions.reinterpret = "as_type";
    return api;
}

// OpenCL C 1.2, which is what a driver compiles unless it is told otherwise.
ApiFeatures opencl() {
    ApiFeatures api;
    api.name = "OpenCL";
    api.has_64_bit_types = true;
    api.has_atomics = true;
    api.has_textures = true;
    api.has_bool_vectors = false;
    api.has_narrow_arrays = true;
    api.has_accurate_math = true;
    api.functions.multiply_high = "mul_hi";
    api.functions.count_ones = "popcount";
    api.functions.leading_zeros = "clz";
    return api;
}

ApiFeatures webgpu() {
    ApiFeatures api;
    api.name = "WebGPU";
    api.wraps_signed_overflow = true;
    api.functions.count_ones = "countOneBits";
    api.functions.leading_zeros = "countLeadingZeros";
    api.functions.trailing_zeros = "countTrailingZeros";
    return api;
}

// Shader model 5.1.
ApiFeatures d3d12() {
    ApiFeatures api;
    api.name = "D3D12";
    api.has_typed_buffers = true;
    api.wraps_signed_overflow = true;
    api.functions.multiply_add = "mad";
    api.functions.count_ones = "countbits";
    api.functions.highest_bit = "firstbithigh";
    return api;
}

/// "sin" for a call of sin_f32 or sin_f64.
std::string math_function_of(const Call *call) {
    const std::string suffix = fmt::format("_f{}", call->type.bits());
    return call->is_extern() && call->type.is_float() && ends_with(call->name, suffix)
               ? call->name.substr(0, call->name.size() - suffix.size())
               : "";
}

}  // namespace

ApiFeatures ApiFeatures::of(DeviceAPI api) {
    switch (api) {
    case DeviceAPI::Metal:
        return metal();
    case DeviceAPI::OpenCL:
        return opencl();
    case DeviceAPI::WebGPU:
        return webgpu();
    case DeviceAPI::D3D12Compute:
        return d3d12();
    default:
        internal_error("device API {} has no table of features", static_cast<int>(api));
    }
}

bool ApiFeatures::is_native(const Expr &e) const {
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
    const std::string function = math_function_of(call);
    if (call->is_intrinsic(Call::strict_div) || function == "sqrt") {
        return has_exact_division;
    }
    return has_accurate_math && library.count(function) != 0;
}

}  // namespace lanewise
