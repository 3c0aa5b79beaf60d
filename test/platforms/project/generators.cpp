#include <Halide.h>

namespace {

using namespace Halide;

/// Two kernels on bytes, with a buffer between them.
class Smooth : public Generator<Smooth> {
public:
    Input<Buffer<uint8_t, 2>> input{"input"};
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() {
        Var x, y, lane, thread_x, thread_y;
        Func across;
        across(x, y) = cast<uint16_t>(input(x, y)) + input(x + 1, y);
        output(x, y) = cast<uint8_t>((across(x, y) + across(x, y + 1)) / 4);
        for (Func stage : {across.compute_root(), Func(output)}) {
            stage.split(x, x, lane, 16).vectorize(lane);
            if (get_target().has_gpu_feature()) {
                stage.gpu_tile(x, y, thread_x, thread_y, 4, 4);
            }
        }
    }
};

/// Takes all four storage buffers that Vulkan promises, for its two images, a table and the status
/// of its check. It also has more scalars than push constants hold.
class Weigh : public Generator<Weigh> {
public:
    static constexpr int weight_count = 40;

    Input<Buffer<float, 3>> input{"input"};
    Input<int32_t[weight_count]> weights{"weights"};
    Output<Buffer<float, 3>> output{"output"};

    void generate() {
        Var x, y, c, lane, thread_x, thread_y;
        Buffer<float> gains(3);
        gains.fill([](int channel) { return 1.0F + channel; });
        Expr mixed = 0;
        for (int i = 0; i < weight_count; i++) {
            mixed += (y + i) & weights[i];
        }
        const Expr value = require(input(x, y, c) >= 0, input(x, y, c), "a negative input");
        output(x, y, c) = value * gains(c) + cast<float>(mixed);
        // Each thread does all three channels, so that every block reaches far.
        input.dim(0).set_stride(Expr());
        output.dim(0).set_stride(Expr());
        output.bound(c, 0, 3).reorder(c, x, y).unroll(c);
        output.split(x, x, lane, 4).vectorize(lane).gpu_tile(x, y, thread_x, thread_y, 16, 8);
    }
};

}  // namespace

HALIDE_REGISTER_GENERATOR(Smooth, smooth)
HALIDE_REGISTER_GENERATOR(Weigh, weigh)
