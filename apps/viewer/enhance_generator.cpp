// An ordinary Halide generator: nothing here knows of Lanewise.
#include <Halide.h>

namespace {

using namespace Halide;

/// Sharpens or softens a picture of four bytes a pixel, and changes its contrast. `x` counts bytes.
/// The input has a margin of one pixel.
class Enhance : public Generator<Enhance> {
public:
    Input<Buffer<uint8_t, 2>> input{"input"};
    Input<int32_t> sharpness{"sharpness"};  // in eighths; -8 is a blur
    Input<int32_t> contrast{"contrast"};    // in eighths; 8 changes nothing
    Input<int32_t> divide{"divide"};        // the pixels to the left of this stay as they are
    Output<Buffer<uint8_t, 2>> output{"output"};

    void generate() {
        const auto at = [&](int right, int down) {
            return cast<int32_t>(input(x_ + 4 * right, y_ + down));
        };
        const Expr detail = 4 * at(0, 0) - at(-1, 0) - at(1, 0) - at(0, -1) - at(0, 1);
        const Expr sharpened = at(0, 0) + detail * sharpness / 40;
        const Expr stretched = 128 + (sharpened - 128) * contrast / 8;
        output(x_, y_) =
            select(x_ < 4 * divide, input(x_, y_), saturating_cast<uint8_t>(stretched));
    }

    void schedule() {
        Var lane, thread_x, thread_y;
        output.split(x_, x_, lane, 16).vectorize(lane);
        if (get_target().has_gpu_feature()) {
            output.gpu_tile(x_, y_, thread_x, thread_y, 16, 8);
        }
    }

private:
    Var x_{"x"}, y_{"y"};
};

}  // namespace

HALIDE_REGISTER_GENERATOR(Enhance, enhance)
