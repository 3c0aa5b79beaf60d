// Libraries made by add_lanewise_library, all in one program without libHalide.
#include "brighten.h"
#include "brighten_c_backend.h"
#include "brighten_multitarget.h"
#include "cube.h"
#include "cube_gradient.h"

#include <HalideBuffer.h>
#include <gtest/gtest.h>
#include <lanewise/runtime.h>

#include <algorithm>

namespace {

using Halide::Runtime::Buffer;

constexpr int width = 131;
constexpr int height = 33;

template <typename T, typename Expected>
void expect_from_device(Buffer<T> &output, const Expected &expected) {
    ASSERT_TRUE(output.device_dirty());
    ASSERT_EQ(output.raw_buffer()->device_interface, lanewise_device_interface());
    ASSERT_EQ(output.copy_to_host(), 0);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            ASSERT_EQ(output(x, y), expected(x, y)) << "at " << x << ", " << y;
        }
    }
}

template <typename T>
Buffer<T> make_input() {
    Buffer<T> input(width, height);
    input.fill([](int x, int y) { return static_cast<T>((x * 7 + y * 13) % 251); });
    return input;
}

void expect_brightens(decltype(&brighten) filter) {
    Buffer<uint8_t> input = make_input<uint8_t>();
    Buffer<uint8_t> output(width, height);
    ASSERT_EQ(filter(input, 100, output), 0);
    expect_from_device(output, [&](int x, int y) { return std::min(input(x, y) + 100, 255); });
}

TEST(Aot, RunsTheGeneratorsOwnSchedule) {
    expect_brightens(brighten);
}

TEST(Aot, RunsAMultitargetLibrary) {
    expect_brightens(brighten_multitarget);
}

TEST(Aot, RunsTheCBackEndsOutput) {
    expect_brightens(brighten_c_backend);
}

TEST(Aot, RunsAnAutoschedulersSchedule) {
    Buffer<float> input = make_input<float>();
    Buffer<float> output(width, height);
    ASSERT_EQ(cube(input, output), 0);
    expect_from_device(output,
                       [&](int x, int y) { return input(x, y) * input(x, y) * input(x, y); });
}

TEST(Aot, RunsAGradient) {
    Buffer<float> input = make_input<float>();
    Buffer<float> loss(width, height);
    Buffer<float> gradient(width, height);
    loss.fill(2.0F);
    ASSERT_EQ(cube_gradient(input, loss, gradient), 0);
    expect_from_device(gradient, [&](int x, int y) { return 6 * input(x, y) * input(x, y); });
}

}  // namespace
