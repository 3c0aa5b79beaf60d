// What the pipeline fuzzer has found, each cut down to its cause.
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

TEST(VulkanFindings, AnAtomicUpdateMayUseItsOldValueTwice) {
    const Buffer<> values = noise(UInt(32), {256});
    const auto build = [&](bool on_gpu) {
        const Var x("x");
        const RVar block("block"), thread("thread"), lane("lane");
        const RDom r(0, 256);
        Func f("f");
        f(x) = cast<uint32_t>(x);
        const Expr old = f(r % 5);
        f(r % 5) = old + select(old < 100000, values(r) % 1000, 0);
        if (on_gpu) {
            f.update().atomic(true).split(r, thread, lane, 2).vectorize(lane);
            f.update().gpu_tile(thread, block, thread, 16);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {5}));
}

TEST(VulkanFindings, SuchAnUpdateMayLieOutsideTheThreadLoops) {
    const Buffer<> values = noise(UInt(32), {16, 3});
    const auto build = [&](bool on_gpu) {
        const Var x("x"), y("y");
        const RDom r(0, 16);
        Func g("g"), f("f");
        g(x, y) = values(x, y) % 1000;
        f(x, y) = cast<uint32_t>(x);
        f(x, y) += select(f(x, y) < 3000, g(r, y), 0);
        if (on_gpu) {
            f.update().atomic(true).gpu_blocks(y);
            g.compute_at(f, y).gpu_threads(x);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {5, 3}));
}

TEST(VulkanFindingsWideTypes, AnAtomicUpdateMayIgnoreItsOldValue) {
    const Buffer<> bins = noise(UInt(8), {64}), values = noise(UInt(64), {8});
    const auto build = [&](bool on_gpu) {
        const Var x("x");
        const RVar thread("thread");
        const RDom r(0, 64);
        Func f("f");
        f(x) = cast<uint64_t>(x);
        const Expr bin = cast<int>(bins(r) % 8);
        f(bin) = values(bin);
        if (on_gpu) {
            f.update().atomic(true).gpu_tile(r, thread, 16);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {10}));
}

TEST(VulkanFindings, SomeLanesMayReadASharedArrayOfVectors) {
    const Buffer<> values = noise(UInt(32), {64, 6});
    const auto build = [&](bool on_gpu) {
        const Var x("x"), y("y"), xi("xi"), yi("yi"), lane("lane");
        Func g("g"), inlined("inlined"), f("f");
        g(x, y) = values(x, y) / 3;
        // Halide makes a lazy arm of the call to this, where a bare load would get a predicate.
        inlined(x, y) = g(x, y) ^ 5;
        f(x, y) = inlined(x, y);
        f.bound(x, 0, 64);
        if (on_gpu) {
            f.split(x, x, xi, 16).split(xi, xi, lane, 4).unroll(lane);
            f.split(y, y, yi, 3, TailStrategy::PredicateLoads).vectorize(yi);
            f.reorder(lane, yi, xi, x, y).gpu_threads(xi).gpu_blocks(x, y);
            g.compute_at(f, x).vectorize(x, 4).gpu_threads(x);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {64, 6}));
}

TEST(VulkanFindingsWideTypes, AFractionThatHalideTakesForAnIntegerIsRefused) {
    const auto halves = [](bool strict) {
        return [strict](bool on_gpu) {
            const Var x("x"), y("y");
            const Expr half = cast<double>(noise(UInt(8), {64, 3})(x, y)) * Expr(0.5);
            Func f("halves");
            f(x, y) = strict ? strict_float(half) : half;
            if (on_gpu) {
                schedule_rows(f, x, y, 4);
            }
            return f;
        };
    };
    EXPECT_THAT(error_of([&] { compile_kernels(halves(false)(true)); }),
                testing::ContainsRegex("halves.*strict_float"));
    EXPECT_TRUE(same_as_cpu(halves(true), {64, 3}));
}

}  // namespace
}  // namespace lanewise::test
