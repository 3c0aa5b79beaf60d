// Develops a raw photograph on the GPU, and checks the result against the CPU's.
#include "develop.h"
#include "develop_on_cpu.h"

#include <HalideBuffer.h>
#include <halide_benchmark.h>
#include <halide_image_io.h>
#include <lanewise/runtime.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <stdexcept>

namespace {

using Halide::Runtime::Buffer;

void require(bool condition, const std::string &message) {
    if (!condition) {
        throw std::runtime_error(message);
    }
}

Buffer<uint16_t> load_mosaic(const std::string &path) {
    Buffer<> image;
    require(Halide::Tools::load(path, &image) && image.dimensions() == 2 &&
                image.type() == halide_type_of<uint16_t>(),
            "can't read " + path + " as a binary PGM whose maximum is 65535");
    require(image.width() >= 6 && image.height() >= 6, path + " is smaller than 6x6");
    image.set_host_dirty();
    return image;
}

/// The gain, in 256ths, that makes the red (0) or blue (1) samples as bright as the green ones.
int grey_world_gain(const Buffer<uint16_t> &raw, int parity) {
    double colour = 1, green = 1;
    for (int y = parity; y < raw.height(); y += 2) {
        for (int x = 0; x + 1 < raw.width(); x += 2) {
            colour += raw(x + parity, y);
            green += raw(x + 1 - parity, y);
        }
    }
    return static_cast<int>(std::min(256 * green / colour + 0.5, 4096.0));
}

void run(const std::string &input, const std::string &output) {
    Buffer<uint16_t> raw = load_mosaic(input);
    const int red = grey_world_gain(raw, 0), blue = grey_world_gain(raw, 1);
    const int width = (raw.width() - 4) / 2 * 2, height = (raw.height() - 4) / 2 * 2;
    auto rgb = Buffer<uint8_t>::make_interleaved(width, height, 3);
    auto expected = Buffer<uint8_t>::make_interleaved(width, height, 3);

    std::array<char, 256> device{};
    require(lanewise_device_name(nullptr, device.data(), device.size()) == 0, "there is no GPU");
    const double seconds = Halide::Tools::benchmark(5, 1, [&] {
        require(develop(raw, red, blue, rgb) == 0 && rgb.device_sync() == 0, "the GPU failed");
    });
    require(rgb.copy_to_host() == 0, "the GPU failed");
    std::printf("%dx%d pixels in %.3f ms on %s\n", width, height, 1e3 * seconds, device.data());

    require(develop_on_cpu(raw, red, blue, expected) == 0, "the CPU failed");
    require(std::equal(rgb.begin(), rgb.end(), expected.begin()), "the GPU and the CPU disagree");
    std::puts("The CPU computes the same bytes.");
    require(Halide::Tools::save(rgb, output), "can't write " + output);
}

}  // namespace

int main(int argc, char **argv) try {
    require(argc == 3, "usage: camera MOSAIC.pgm PICTURE.ppm");
    halide_set_error_handler([](void *, const char *message) { std::fputs(message, stderr); });
    run(argv[1], argv[2]);
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "camera: %s\n", error.what());
    return 1;
}
