#include "fuzz/images.h"

#include "support/pipelines.h"

#include <cstring>

namespace lanewise::test {

Buffer<> noisy_image(Type type, int left, int top, const std::vector<int> &extents,
                     bool interleaved, int seed) {
    // Drawing each element would take longer than running the pipeline. The period is a prime.
    constexpr size_t period = 8191;
    const Buffer<> pattern = noise(type, {period}, seed);
    Buffer<> image(type, extents, interleaved ? std::vector{2, 0, 1} : std::vector{0, 1, 2});
    for (size_t at = 0; at < image.size_in_bytes(); at += pattern.size_in_bytes()) {
        std::memcpy(static_cast<uint8_t *>(image.data()) + at, pattern.data(),
                    std::min(pattern.size_in_bytes(), image.size_in_bytes() - at));
    }
    image.set_min(left, top, 0);
    image.set_host_dirty();
    return image;
}

Buffer<> window(Buffer<> whole, int margin, bool on_device) {
    if (on_device && whole.get()->copy_to_device(window_interface ? window_interface
                                                                  : device_interface()) != 0) {
        throw std::runtime_error("An image could not be copied to the device.");
    }
    return whole.get()->cropped({{whole.dim(0).min() + margin, whole.width() - 2 * margin},
                                 {whole.dim(1).min() + 1, whole.height() - 1}});
}

}  // namespace lanewise::test
