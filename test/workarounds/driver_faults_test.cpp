#include "lanewise/devices.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

// Everyday pipelines on which a driver has gone wrong.

TEST(VulkanDriverFaults, BytesWithAConstantBorder) {
    for (const int lanes : {3, 4}) {
        const auto build = [&](bool on_gpu) {
            const Var x("x"), y("y");
            Func f("f");
            f(x, y) =
                BoundaryConditions::constant_exterior(noise(UInt(8), {50, 3}), 0)(x - 5, y - 1);
            if (on_gpu) {
                schedule_rows(f, x, y, lanes, TailStrategy::ShiftInwards);
            }
            return f;
        };
        EXPECT_TRUE(same_as_cpu(build, {173, 3}, 0, core_target())) << lanes;
    }
}

TEST(VulkanDriverFaults, SignedOperationsThatADriverCanFold) {
    const auto build = [](bool on_gpu) {
        const Var x("x"), thread("thread");
        const Expr value = noise(Int(32), {64})(x);
        // The driver finds the constants when it forwards the stores to this array.
        Func negative("negative"), f("f");
        negative(x) = -7 - x;
        f(x) = {saturating_sub(55, value), saturating_add(-55, value),
                min(negative(0), 3) + value / 4, max(negative(1), 3) + value / 4,
                cast<float>(negative(1)) * (x % 8)};
        if (on_gpu) {
            f.gpu_tile(x, thread, 8);
            negative.compute_at(f, thread).unroll(x);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {64}));
}

TEST(VulkanDriverFaultsWideTypes, WordsThatAreWidenedAndMultipliedByAboutTwoToThe31) {
    const auto build = [](bool on_gpu) {
        const Var x("x"), y("y"), thread("thread");
        std::vector<Expr> products;
        for (const Type type : {Int(32), UInt(32), Int(16)}) {
            const Expr wide = cast<int64_t>(noise(type, {64})(x) >> 2);
            for (const int bits : {30, 31, 32}) {
                products.push_back(wide << bits);
                for (const int64_t step : {-1, 0, 1}) {
                    const int64_t factor = (int64_t{1} << bits) + step;
                    products.insert(products.end(), {wide * Expr(factor), wide * Expr(-factor)});
                }
            }
        }
        Func rows("rows");
        rows(x, y) = mux(y, products);
        rows.bound(y, 0, static_cast<int>(products.size())).reorder(y, x).unroll(y);
        return on_gpu ? rows.gpu_tile(x, thread, 8) : rows;
    };
    EXPECT_TRUE(same_as_cpu(build, {64, 63}));
}

TEST(VulkanDriverFaultsWideTypes, Int64NegationsInAnUnrolledUpdate) {
    const auto build = [](bool on_gpu) {
        const Var x("x"), y("y"), c("c"), xi("xi"), yi("yi");
        const RDom r(0, 8);
        const RVar outer, inner, block, thread;
        ImageParam in(Int(64), 3);
        in.dim(0).set_stride(Expr());
        in.set(noise(Int(64), {96, 13, 3}));
        Func f("f");
        f(x, y, c) = make_one(Int(64));
        f(x, y, c) = max(f(x, y, c), make_const(Int(64), -5) / (in(x + r + 1, y, c) >> 57));
        f.bound(c, 0, 3).output_buffer().dim(0).set_stride(Expr());
        if (on_gpu) {
            f.update()
                .atomic(true)
                .split(r, outer, inner, 8)
                .split(outer, block, thread, 4)
                .tile(x, y, xi, yi, 8, 3, TailStrategy::GuardWithIf)
                .reorder(inner, c, thread, xi, yi, block, x, y)
                .gpu_threads(thread, xi, yi)
                .gpu_blocks(block, x, y)
                .vectorize(inner)
                .unroll(c);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {85, 13, 3}));
}

/// Only older versions of lavapipe limit a thread's turns, and other devices have to give the sum.
TEST(VulkanDriverFaults, ALongLoopIsRightOrAnErrorThatNamesTheDriver) {
    const auto sum_of_ones = [](int side) {
        const Var x("x"), thread("thread");
        const RDom r(0, side, 0, side);
        Buffer<int> ones(side, side);
        ones.fill(1);
        Func f("f");
        f(x) = 0;
        f(x) += ones(r.x, r.y);
        f.update().gpu_tile(x, thread, 1);
        return Buffer<int>(run_on_device(f, {1}))(0);
    };
    EXPECT_EQ(sum_of_ones(250), 62500);
    const std::string error = error_of<RuntimeError>([&] { EXPECT_EQ(sum_of_ones(300), 90000); });
    if (error != "no error") {
        EXPECT_THAT(selected_device().name, testing::StartsWith("llvmpipe"));
        EXPECT_THAT(error, testing::ContainsRegex("65,535.*lavapipe"));
    }
    EXPECT_EQ(sum_of_ones(250), 62500);
}

}  // namespace
}  // namespace lanewise::test
