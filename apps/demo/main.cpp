// Sharpens a picture on the GPU at 16 lanes, and checks the result against the CPU's.
#include "image.h"
#include "sharpen.h"

#include <halide_benchmark.h>
#include <lanewise/devices.h>
#include <lanewise/lanewise.h>

#include <cstdio>
#include <stdexcept>

namespace {

using Halide::Buffer;
using Halide::Target;

/// Returns the seconds that a call takes once the picture is on the device.
double sharpen_on_gpu(const Buffer<uint8_t> &input, Buffer<uint8_t> &output) {
    const Target target("host-vulkan");
    Halide::Func sharpened = sharpen(input, target);
    lanewise::enable(sharpened, target);
    const double seconds = Halide::Tools::benchmark(/*samples=*/5, /*iterations=*/1, [&] {
        sharpened.realize(output, target);
        output.device_sync();
    });
    output.copy_to_host();
    return seconds;
}

void compare_with_cpu(const Buffer<uint8_t> &input, const Buffer<uint8_t> &output) {
    const Target host = Halide::get_host_target();
    auto expected = Buffer<uint8_t>::make_with_shape_of(output);
    sharpen(input, host).realize(expected, host);
    if (!std::equal(output.begin(), output.end(), expected.begin())) {
        throw std::runtime_error("the GPU's picture differs from the CPU's");
    }
}

void run(const std::string &input_path, const std::string &output_path) {
    Image picture = read_image(input_path);
    const int width = picture.dim(1).extent();
    const int height = picture.dim(2).extent();
    std::printf("Device:  %s\n", lanewise::selected_device().name.c_str());

    const Buffer<uint8_t> input = pad_input(picture);
    Buffer<uint8_t> output = make_output(picture);
    const double seconds = sharpen_on_gpu(input, output);
    std::printf("Time:    %.3f ms for %d x %d pixels\n", seconds * 1e3, width, height);

    compare_with_cpu(input, output);
    std::printf("Check:   every byte equals the CPU's\n");

    picture.copy_from(*output.get());  // Alpha, if there is any, stays.
    write_png(picture, output_path);
    std::printf("Picture: %s\n", output_path.c_str());
}

}  // namespace

int main(int argc, char **argv) {
    if (argc != 3) {
        std::fprintf(stderr, "usage: demo INPUT.png|INPUT.jpg OUTPUT.png\n");
        return 2;
    }
    try {
        run(argv[1], argv[2]);
        return 0;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "demo: %s\n", error.what());
    } catch (const Halide::Error &error) {
        std::fprintf(stderr, "demo: %s", error.what());
    }
    return 1;
}
