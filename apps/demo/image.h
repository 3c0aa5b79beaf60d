#pragma once

#include <HalideBuffer.h>

#include <cstdint>
#include <string>

/// Interleaved 8-bit RGB or RGBA, indexed by (channel, x, y).
using Image = Halide::Runtime::Buffer<uint8_t>;

/// Reads a PNG or JPEG. Gray becomes RGB. Throws std::runtime_error with a line for the user.
Image read_image(const std::string &path);

/// Writes a PNG. Throws std::runtime_error with a line for the user.
void write_png(const Image &image, const std::string &path);
