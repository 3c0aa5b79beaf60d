#pragma once

#include "ir/halide.h"

namespace lanewise {

/// What an API's shading language has, as far as Halide's code generator can print it.
struct ApiFeatures {
    /// For Metal, OpenCL, WebGPU or D3D12Compute.
    static ApiFeatures of(DeviceAPI api);

    /// Whether the node `e`, which is outside the basic set, is printed with Halide's meaning.
    bool is_native(const Expr &e) const;

    std::string name;

    bool has_64_bit_types = false;
    bool has_atomics = false;
    bool has_textures = false;

    /// Without them, comparisons give integer masks.
    bool has_bool_vectors = true;

    /// Whether shared and private arrays can have 8- and 16-bit elements.
    bool has_narrow_arrays = false;

    /// Whether a buffer is read through a view that converts its elements to 32 bits.
    bool has_typed_buffers = false;

    /// Whether signed overflow is defined.
    bool wraps_signed_overflow = false;

    /// Whether the specification holds sin, exp and their kin to a few ULP on their whole domains.
    bool has_accurate_math = false;

    /// Whether quotients and square roots are rounded correctly.
    bool has_exact_division = false;

    /// The names of built-in functions. An empty one is missing.
    struct Functions {
        std::string multiply_add = "fma";
        std::string multiply_high;
        std::string count_ones;
        std::string leading_zeros;
        std::string trailing_zeros;
        std::string highest_bit;
        /// A template that takes the type of the result.
        std::string reinterpret;
    } functions;
};

}  // namespace lanewise
