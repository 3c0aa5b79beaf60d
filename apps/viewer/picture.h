#pragma once

#include <HalideBuffer.h>

#include <string>

namespace viewer {

/// Rows of pixels in the swapchain's order: blue, green, red, alpha. `x` counts bytes.
using Pixels = Halide::Runtime::Buffer<uint8_t, 2>;

/// The picture repeats after this many rows, so it can scroll for ever.
constexpr int picture_period = 512;

/// Coloured rings that get finer towards their edges, which shows what sharpening does.
Pixels draw_picture(int width, int height);

void save_ppm(const Pixels &pixels, const std::string &path);

}  // namespace viewer
