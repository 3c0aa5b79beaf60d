// The buffers of random pipelines. Their dimensions are x, y and a channel.
#pragma once

#include "ir/halide.h"

namespace lanewise::test {

/// Noise, as `noise` makes it, from x = `left` and y = `top`. `extents` has three entries.
Buffer<> noisy_image(Type type, int left, int top, const std::vector<int> &extents,
                     bool interleaved, int seed);

/// Where windows that are on a device lie. Null is Lanewise's Vulkan.
inline const halide_device_interface_t *window_interface = nullptr;

/// A view of `whole` without `margin` columns at each side and a row at the top. If `on_device`, it
/// is a crop of `whole`'s device allocation.
Buffer<> window(Buffer<> whole, int margin, bool on_device);

}  // namespace lanewise::test
