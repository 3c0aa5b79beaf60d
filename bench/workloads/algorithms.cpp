#include "workloads/algorithms.h"

namespace lanewise::bench {
namespace {

using namespace Halide;
using namespace Halide::ConciseCasts;

class Algorithms {
public:
    Algorithms(const Workload &workload, const Recipe &recipe, const ImageParam &input,
               const Expr &limit)
        : workload_(workload), recipe_(recipe), height_(input.height()),
          clamped_(BoundaryConditions::repeat_edge(input)) {
        const Expr pixel = input(x_, y_);
        in_(x_, y_) =
            recipe.checked ? require(i32(pixel) < limit, pixel, "is too large at", x_, y_) : pixel;
    }

    Func output() {
        switch (workload_.algorithm) {
        case Algorithm::Copy:
            return pointwise(in_(x_, y_));
        case Algorithm::Scale:
            return pointwise(scaled());
        case Algorithm::Brighten:
            return pointwise(u8(min(u16(in_(x_, y_)) * 3 / 2, 255)));
        case Algorithm::Blur:
            return blur();
        case Algorithm::Gray:
            return pointwise(u8((77 * channel(0) + 150 * channel(1) + 29 * channel(2)) >> 8));
        case Algorithm::Matmul:
            return matmul();
        case Algorithm::Chain:
            return chain();
        case Algorithm::Staged:
            return staged();
        case Algorithm::Sobel:
            return pointwise(sobel());
        case Algorithm::Halve:
            return pointwise(u8((pair(2 * y_) + pair(2 * y_ + 1) + 2) / 4));
        case Algorithm::Blend:
            return pointwise(lerp(layer(0), layer(1), layer(2)));
        case Algorithm::Levels:
            return pointwise(u8_sat((f32(in_(x_, y_)) - 16) * 1.125f + 0.5f));
        case Algorithm::Laplace:
            return pointwise(
                abs(4 * near(0, 0) - near(-1, 0) - near(1, 0) - near(0, -1) - near(0, 1)));
        }
        throw std::logic_error("unknown algorithm");
    }

private:
    Expr scaled() const { return in_(x_, y_) * 2 + 1; }

    Expr channel(int index) const { return u16(in_(3 * x_ + index, y_)); }

    Expr pair(const Expr &y) const { return u16(in_(2 * x_, y)) + in_(2 * x_ + 1, y); }

    Expr layer(int index) const { return in_(x_, y_ + index * (height_ / 3)); }

    Expr near(int dx, int dy) const { return clamped_(x_ + dx, y_ + dy); }

    Expr sobel() const {
        Expr across = i16(0), down = i16(0);
        for (const int i : {-1, 0, 1}) {
            const int weight = 2 - std::abs(i);
            across += weight * (i16(near(1, i)) - near(-1, i));
            down += weight * (i16(near(i, 1)) - near(i, -1));
        }
        return u8_sat(abs(across) + abs(down));
    }

    Func pointwise(const Expr &value) const {
        Func func(workload_.name);
        func(x_, y_) = value;
        return in_tiles(func);
    }

    Func blur() const {
        Func across("across");
        across(x_, y_) = u16(in_(x_, y_)) + 2 * u16(in_(x_ + 1, y_)) + in_(x_ + 2, y_);
        Func blurred(workload_.name);
        blurred(x_, y_) = u8((across(x_, y_) + 2 * across(x_, y_ + 1) + across(x_, y_ + 2)) / 16);
        blurred.split(y_, y_, row_, 4).reorder(row_, x_, y_).unroll(row_);
        return in_tiles(blurred);
    }

    /// The square of the input. Each thread keeps 8 rows of one vector in registers.
    Func matmul() const {
        const RDom k(0, workload_.input.width, "k");
        Func sum("sum");
        sum(x_, y_) += in_(x_, k) * in_(k, y_);
        Func product(workload_.name);
        product(x_, y_) = sum(x_, y_);

        product.tile(x_, y_, lane_, row_, recipe_.width, 8).unroll(row_);
        if (recipe_.on_gpu) {
            product.gpu_tile(x_, y_, thread_x_, thread_y_, 16, 8);
        } else {
            product.parallel(y_);
        }
        const RVar step("step");
        sum.compute_at(product, recipe_.on_gpu ? thread_x_ : x_).unroll(y_);
        sum.update().split(k, k, step, 4).reorder(x_, y_, step, k).unroll(y_).unroll(step);
        if (recipe_.width > 1) {
            product.vectorize(lane_);
            sum.vectorize(x_).update().vectorize(x_);
        }
        return product;
    }

    /// Each stage mirrors the one before, so none can start before that one ends.
    Func chain() const {
        Func stage = in_;
        for (int i = 0; i < 32; i++) {
            stage = pointwise(stage(workload_.input.width - 1 - x_, y_) * 0.5f + i).compute_root();
        }
        return stage;
    }

    /// Scale by way of shared memory, so that a barrier follows the check.
    Func staged() const {
        Func shared("shared");
        shared(x_, y_) = scaled();
        Func output = pointwise(shared(x_, y_));
        if (recipe_.on_gpu) {
            shared.compute_at(output, x_).vectorize(x_, recipe_.width).gpu_threads(x_, y_);
        }
        return output;
    }

    Func in_tiles(Func func) const {
        func.split(x_, x_, lane_, recipe_.width);
        if (recipe_.on_gpu) {
            const int across = !is_everyday(workload_.algorithm) ? 64
                               : recipe_.width == 1              ? 16
                                                                 : 32;
            func.gpu_tile(x_, y_, thread_x_, thread_y_, across, 256 / across);
        }
        return recipe_.width > 1 ? func.vectorize(lane_) : func;
    }

    const Workload &workload_;
    const Recipe &recipe_;
    Expr height_;
    Func clamped_;
    Func in_{"in"};
    Var x_{"x"}, y_{"y"}, lane_{"lane"}, row_{"row"}, thread_x_{"thread_x"}, thread_y_{"thread_y"};
};

void fix_shape(OutputImageParam buffer, Extent extent) {
    buffer.dim(0).set_bounds(0, extent.width);
    buffer.dim(1).set_bounds(0, extent.height).set_stride(extent.width);
}

}  // namespace

Type halide_type(Element element) {
    return element == Element::UInt8 ? UInt(8) : Float(32);
}

Definition define(const Workload &workload, const Recipe &recipe) {
    const ImageParam input(halide_type(workload.element), 2, "input");
    const Param<int> limit("limit");
    const Func output = Algorithms(workload, recipe, input, limit).output();
    if (recipe.fixed_shape) {
        fix_shape(input, workload.input);
        fix_shape(output.output_buffer(), workload.output);
    }
    return {Pipeline(output), {input, limit}};
}

Target with_vulkan(const Target &base) {
    Target target = base;
    target.set_features({Target::Vulkan, Target::VulkanInt8, Target::VulkanInt16,
                         Target::VulkanInt64, Target::VulkanV13});
    return target;
}

}  // namespace lanewise::bench
