// Ordinary Halide generators: nothing here knows of Lanewise.
#include <Halide.h>

namespace {

using namespace Halide;

class Brighten : public Generator<Brighten> {
public:
    GeneratorParam<int> lanes{"lanes", 16};
    GeneratorParam<bool> use_gpu{"use_gpu", true};

    Input<Buffer<uint8_t, 2>> input{"input"};
    Input<uint8_t> amount{"amount"};
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() { output(x_, y_) = saturating_add(input(x_, y_), amount); }

    void schedule() {
        input.set_estimates({{0, 128}, {0, 32}});
        amount.set_estimate(100);
        output.set_estimates({{0, 128}, {0, 32}});
        Var lane, thread_x, thread_y;
        output.split(x_, x_, lane, lanes).vectorize(lane);
        if (use_gpu && get_target().has_gpu_feature()) {
            output.gpu_tile(x_, y_, thread_x, thread_y, 4, 4);
        }
    }

private:
    Var x_{"x"}, y_{"y"};
};

// Left to an autoscheduler.
class Cube : public Generator<Cube> {
public:
    Input<Buffer<float, 2>> input{"input"};
    Output<Buffer<float, 2>> output{"output"};

    void generate() {
        Var x("x"), y("y");
        output(x, y) = input(x, y) * input(x, y) * input(x, y);
        input.set_estimates({{0, 32}, {0, 8}});
        output.set_estimates({{0, 32}, {0, 8}});
    }
};

}  // namespace

HALIDE_REGISTER_GENERATOR(Brighten, brighten)
HALIDE_REGISTER_GENERATOR(Cube, cube)
