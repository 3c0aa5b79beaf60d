// Develops an RGGB Bayer mosaic into interleaved sRGB. It is an ordinary Halide generator: only
// CMakeLists.txt mentions Lanewise.
#include <Halide.h>

namespace {

using namespace Halide;

class Develop : public Generator<Develop> {
public:
    /// Linear 16-bit samples. The pixel (0, 0) of the output is the sample (2, 2).
    Input<Buffer<uint16_t, 2>> raw{"raw"};

    /// White balance, in 256ths.
    Input<int> red_gain{"red_gain", 256, 0, 4096};
    Input<int> blue_gain{"blue_gain", 256, 0, 4096};

    /// Its width and height are even.
    Output<Buffer<uint8_t, 3>> rgb{"rgb"};

    void generate() {
        const Expr even_x = x % 2 == 0, even_y = y % 2 == 0;
        const Expr gain = select(even_x != even_y, 256, even_x, red_gain, blue_gain);
        balanced(x, y) = min(raw(x + 2, y + 2) * gain >> 12, white);

        // Each missing colour is the mean of its neighbours, corrected by the curvature of the
        // colour that the pixel has (Malvar, He and Cutler, 2004). The weights are in 16ths.
        const Expr own = balanced(x, y);
        const Expr near_x = pair(1, 0), near_y = pair(0, 1), far_x = pair(2, 0), far_y = pair(0, 2);
        const Expr corners = pair(1, 1) + pair(1, -1);
        const Expr green = 8 * own + 4 * (near_x + near_y) - 2 * (far_x + far_y);
        const Expr across = 10 * own + 8 * near_x - 2 * (corners + far_x) + far_y;
        const Expr down = 10 * own + 8 * near_y - 2 * (corners + far_y) + far_x;
        const Expr diagonal = 12 * own + 4 * corners - 3 * (far_x + far_y);

        const auto by_site = [&](const Expr &red, const Expr &green_beside_red,
                                 const Expr &green_beside_blue, const Expr &blue) {
            return select(even_y, select(even_x, red, green_beside_red),
                          select(even_x, green_beside_blue, blue));
        };
        const Expr sixteenths = mux(c, {by_site(16 * own, across, down, diagonal),
                                        by_site(green, 16 * own, 16 * own, green),
                                        by_site(diagonal, down, across, 16 * own)});

        const Expr linear = cast<float>(x) / white;
        const Expr encoded =
            select(linear <= 0.0031308F, 12.92F * linear, 1.055F * pow(linear, 1 / 2.4F) - 0.055F);
        curve(x) = cast<uint8_t>(255 * encoded + 0.5F);
        rgb(x, y, c) = curve(clamp((sixteenths + 8) >> 4, 0, white));
    }

    void schedule() {
        rgb.dim(0).set_bounds(0, rgb.dim(0).extent() / 2 * 2).set_stride(3);
        rgb.dim(1).set_bounds(0, rgb.dim(1).extent() / 2 * 2);
        rgb.dim(2).set_bounds(0, 3).set_stride(1);
        curve.compute_root();

        // Unrolling a 2x2 cell of the mosaic settles every select above. Eight cells side by side
        // make each row of their pixels one store of 48 lanes.
        const Var column, row, cell, thread_x, thread_y;
        rgb.tile(x, y, column, row, 2, 2, TailStrategy::RoundUp)
            .split(x, x, cell, 8, TailStrategy::GuardWithIf)
            .reorder(c, column, row, cell, x, y)
            .unroll(c)
            .unroll(column)
            .unroll(row)
            .vectorize(cell);
        if (get_target().has_gpu_feature()) {
            rgb.gpu_tile(x, y, thread_x, thread_y, 16, 4, TailStrategy::GuardWithIf);
        } else {
            rgb.parallel(y);
        }
    }

private:
    static constexpr int white = 4095;

    Expr pair(int dx, int dy) { return balanced(x - dx, y - dy) + balanced(x + dx, y + dy); }

    Var x{"x"}, y{"y"}, c{"c"};
    Func balanced{"balanced"}, curve{"curve"};
};

}  // namespace

HALIDE_REGISTER_GENERATOR(Develop, develop)
