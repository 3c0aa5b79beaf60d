#include "sharpen.h"

#include <algorithm>

using namespace Halide;

namespace {

constexpr int radius = 2;
constexpr int lanes = 16;
constexpr int tile_width = 8 * lanes;
constexpr int tile_height = 8;

int round_up(int value, int step) {
    return (value + step - 1) / step * step;
}

// The five-tap binomial filter, whose weights sum to 16.
template <typename Tap>
Expr binomial(const Tap &tap) {
    return tap(-2) + 4 * tap(-1) + 6 * tap(0) + 4 * tap(1) + tap(2);
}

}  // namespace

Buffer<uint8_t> pad_input(const Image &picture) {
    const int width = picture.dim(1).extent();
    const int height = picture.dim(2).extent();
    Buffer<uint8_t> padded(3, round_up(width, tile_width) + lanes,
                           round_up(height, tile_height) + 2 * radius);
    padded.set_min(0, -radius, -radius);
    padded.fill([&](int c, int x, int y) {
        return picture(c, std::clamp(x, 0, width - 1), std::clamp(y, 0, height - 1));
    });
    return padded;
}

Buffer<uint8_t> make_output(const Image &picture) {
    return Buffer<uint8_t>(3, round_up(picture.dim(1).extent(), tile_width),
                           round_up(picture.dim(2).extent(), tile_height));
}

Func sharpen(const Buffer<uint8_t> &input, const Target &target) {
    Var c("c"), x("x"), y("y");
    Func columns("columns"), sharpened("sharpened");

    columns(c, x, y) = binomial([&](int dy) { return cast<uint16_t>(input(c, x, y + dy)); });
    Expr total = binomial([&](int dx) { return columns(c, x + dx, y); });
    Expr blurred = cast<int16_t>((total + 128) / 256);
    Expr pixel = cast<int16_t>(input(c, x, y));
    sharpened(c, x, y) = saturating_cast<uint8_t>(pixel + 2 * (pixel - blurred));

    sharpened.output_buffer().dim(0).set_bounds(0, 3).dim(1).set_min(0).set_stride(3);
    if (!target.has_gpu_feature()) {
        return sharpened;
    }

    // A block filters its columns into shared memory. Then each thread writes 16 pixels, 48 bytes.
    Var lane("lane"), thread_x("thread_x"), thread_y("thread_y");
    sharpened.split(x, x, lane, lanes, TailStrategy::RoundUp)
        .reorder(lane, c)
        .vectorize(lane)
        .unroll(c)
        .gpu_tile(x, y, thread_x, thread_y, tile_width / lanes, tile_height, TailStrategy::RoundUp);
    columns.compute_at(sharpened, x)
        .store_in(MemoryType::GPUShared)
        .reorder_storage(x, y, c)
        .split(x, x, lane, lanes, TailStrategy::RoundUp)
        .reorder(lane, c)
        .vectorize(lane)
        .unroll(c)
        .gpu_threads(x, y);
    return sharpened;
}
