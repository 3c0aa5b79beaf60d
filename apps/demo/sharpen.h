#pragma once

#include "image.h"

#include <Halide.h>

/// The colours of `picture`, with the edges repeated as far as `sharpen` reads. Without a clamp in
/// the kernel, its loads stay dense.
Halide::Buffer<uint8_t> pad_input(const Image &picture);

/// An RGB buffer of whole tiles that covers `picture`.
Halide::Buffer<uint8_t> make_output(const Image &picture);

/// An unsharp mask over interleaved RGB, scheduled for the GPU if `target` has one.
Halide::Func sharpen(const Halide::Buffer<uint8_t> &input, const Halide::Target &target);
