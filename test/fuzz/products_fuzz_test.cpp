// Random matrix products and convolutions must give the CPU's values, with matrices of any shape.
#include "fuzz/fuzzer.h"
#include "fuzz/simulated_device.h"
#include "matrices/tiles.h"
#include "support/validation.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

/// Its inputs are no larger than they have to be, and every sum of theirs is exact.
class RandomProduct {
public:
    RandomProduct(Choices &choices, bool on_gpu) : choices_(choices) {
        factor_types[0] = choices.among({Int(8), Float(16), UInt(8), Float(16)});
        factor_types[1] =
            factor_types[0].is_float() || !choices.one_in(5) ? factor_types[0] : Int(8);
        const Type wide = factor_types[0].is_float() ? Float(32) : Int(32);
        const bool is_convolution = choices.one_in(3);
        tile_ = {choices.among({32, 16, 64, 48}),
                 is_convolution ? choices.among({8, 16, 4}) : choices.among({32, 16, 64, 48}),
                 is_convolution ? choices.among({4, 6}) : 1};
        tail_ = choices.among({TailStrategy::GuardWithIf, TailStrategy::ShiftInwards});
        for (const int size : tile_) {
            const int least = tail_ == TailStrategy::ShiftInwards ? size : 1;
            extents.push_back(choices.one_in(3) ? size
                                                : choices.between(least, size + size / 2 + 1));
        }
        const int depth = choices.one_in(2) ? 16 * choices.between(1, 6)
                                            : choices.between(1, is_convolution ? 20 : 140);
        Param<int> run_time_depth;
        run_time_depth.set(depth);
        const Expr terms = choices.one_in(3) ? Expr(run_time_depth) : Expr(depth);

        const int taps = is_convolution ? choices.between(1, 3) : 1;
        r_ = RDom(0, terms, 0, taps, 0, taps);
        a_ = factor(0, {depth, extents[1] + taps - 1, extents[2] + taps - 1}, true);
        b_ = factor(1, {depth, extents[0], taps * taps}, false);
        sums_(x_, y_, z_) = choices.one_in(2) ? make_zero(wide) : cast(wide, x_ - 2 * y_);
        const Expr left = cast(wide, a_(r_.x, y_ + r_.y, z_ + r_.z)),
                   right = cast(wide, b_(r_.x, x_, r_.y + taps * r_.z));
        sums_(x_, y_, z_) += choices.one_in(2) ? left * right : right * left;
        output(x_, y_, z_) = choices.one_in(2) ? Expr(sums_(x_, y_, z_))
                                               : max(sums_(x_, y_, z_), 0) + cast(wide, y_ + x_);
        if (on_gpu) {
            schedule();
        }
    }

    std::array<Type, 2> factor_types;
    Func output;
    std::vector<int> extents;

private:
    /// The terms are its first variable, and may be any dimension of its buffer.
    Func factor(int which, std::vector<int> sizes, bool may_be_computed) {
        const int place = choices_.below(3);
        std::vector<Expr> position{x_, y_, z_};
        std::swap(sizes[0], sizes[place]);
        std::swap(position[0], position[place]);
        ImageParam image(factor_types[which], 3);
        image.set(noise(factor_types[which], sizes, which + 1));
        Func f;
        f(x_, y_, z_) = may_be_computed && choices_.one_in(3)
                            ? max(image(position), cast(factor_types[which], 1))
                            : image(position);
        return f;
    }

    void schedule() {
        const Var block_x("block_x"), block_y("block_y"), block_z("block_z"), thread_x("thread_x"),
            thread_y("thread_y"), i("i"), j("j");
        const int across = choices_.among({4, 2, 1}), down = choices_.among({2, 4, 1});
        const auto deal = [&](Stage stage) {
            stage.tile(x_, y_, thread_x, thread_y, i, j, across, down, TailStrategy::GuardWithIf)
                .reorder(i, j, z_, thread_x, thread_y)
                .gpu_threads(thread_x, thread_y);
        };
        output
            .tile({x_, y_, z_}, {block_x, block_y, block_z}, {x_, y_, z_},
                  {tile_[0], tile_[1], tile_[2]}, tail_)
            .gpu_blocks(block_x, block_y, block_z);
        deal(output);
        output.vectorize(i);
        if (choices_.one_in(4)) {
            a_.compute_root().gpu_tile(x_, y_, i, j, 8, 4, TailStrategy::GuardWithIf);
        }
        if (choices_.one_in(2)) {
            sums_.compute_at(output, thread_x);
            return;
        }
        sums_.compute_at(output, block_x)
            .store_in(choices_.among({MemoryType::Register, MemoryType::Auto}));
        deal(sums_);
        deal(sums_.update());
        if (choices_.one_in(2)) {
            const RVar step("step"), term("term");
            sums_.update()
                .split(r_.x, step, term, 8)
                .reorder(term, i, j, z_, thread_x, thread_y, step);
            b_.compute_at(sums_, step)
                .split(y_, y_, j, 4, TailStrategy::GuardWithIf)
                .reorder(x_, y_, z_, j)
                .gpu_threads(j);
        }
    }

    Choices &choices_;
    std::array<int, 3> tile_{};
    TailStrategy tail_;
    RDom r_;
    Func a_, b_, sums_;
    Var x_{"x"}, y_{"y"}, z_{"z"};
};

/// Under some schedules, Halide asks for whole tiles of an input.
bool needs_larger_inputs(Func output, const std::vector<int> &extents, const Options &options) try {
    enable(output, device_target(), options);
    output.realize(extents, device_target());
    return false;
} catch (const Error &error) {
    return std::string(error.what()).find("is accessed at") != std::string::npos;
}

std::optional<std::string> check_product(Choices &choices, int &with_matrices) {
    // NVIDIA's, AMD's, Intel's and lavapipe's.
    const auto [rows, columns, depth] = choices.among<std::array<uint32_t, 3>>(
        {{16, 16, 16}, {16, 8, 32}, {8, 8, 16}, {8, 16, 32}, {8, 8, 8}});
    SimulatedDevice device{choices.among({8U, 16U, 4U, 32U, 64U})};
    const auto again = [start = choices](bool on_gpu) {
        Choices replay = start;
        return RandomProduct(replay, on_gpu).output;
    };
    const RandomProduct product(choices, true);
    const auto [a, b] = product.factor_types;
    for (const auto &[left, right] : {std::pair(a, b), std::pair(b, a)}) {
        device.matrices.push_back({{component_of(left), component_of(right)},
                                   component_of(b.with_bits(32)),
                                   rows,
                                   columns,
                                   depth});
    }
    Options plain;
    plain.disabled_passes = {matrices_name};
    const std::string refusal =
        error_of([&] { compile_kernels(again(true), device_target(), plain); });
    if (refusal != "no error" && refusal.find("Lanewise") == std::string::npos) {
        return std::nullopt;
    }
    Simulation simulation;
    testing::AssertionResult same = same_as_cpu(again, product.extents);
    if (std::string(same.message()).find("maxCompute") != std::string::npos ||
        (!same && needs_larger_inputs(again(true), product.extents, plain))) {
        return std::nullopt;
    }
    same = same ? simulated_as_cpu(again, product.extents, device, &simulation) : same;
    with_matrices += simulation.used_matrices ? 1 : 0;
    const std::string problem = same.message() + take_validation_messages();
    return problem.empty()
               ? std::nullopt
               : std::optional(fmt::format("With subgroups of {} and matrices of {} x {} x {}: {}",
                                           device.subgroup_size, rows, columns, depth, problem));
}

TEST(VulkanWideTypesProductsFuzz, ProductsGiveWhatTheCpuGives) {
    const Campaign campaign = Campaign{1, 8, 20}.or_from_environment();
    int with_matrices = 0;
    const auto failure = find_failure(
        [&](Choices &choices) { return check_product(choices, with_matrices); }, campaign);
    ASSERT_FALSE(failure) << failure.value_or("");
    fmt::print("{} products: {} with matrices in the interpreter\n", campaign.cases, with_matrices);
    EXPECT_GE(4 * with_matrices, campaign.cases);
}

}  // namespace
}  // namespace lanewise::test
