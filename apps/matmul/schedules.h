// Fast matrix products, with nothing but Halide's own directives. With float16 or int8 factors,
// Lanewise runs either one on the device's cooperative matrices, if it has them.
#pragma once

#include <Halide.h>

/// All sizes are multiples of this.
constexpr int block_side = 128;

/// The dot product of each row of `inputs` with each row of `weights`, as in a quantized layer.
Halide::Func dot_products(const Halide::Buffer<> &inputs, const Halide::Buffer<> &weights,
                          const Halide::Target &target);

/// `left` times `right`, by way of tiles in shared memory.
Halide::Func staged_product(const Halide::Buffer<> &left, const Halide::Buffer<> &right,
                            const Halide::Target &target);
