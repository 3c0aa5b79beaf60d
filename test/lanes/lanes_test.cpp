#include "fuzz/simulated_device.h"
#include "support/spirv_text.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

class VulkanLanes : public testing::Test {
protected:
    /// A stage that each row of lanes computes, and an output that `read` makes of it.
    PipelineBuilder staged(int lanes, int rows, const std::function<Expr(const Func &)> &read,
                           Type type = Int(32)) const {
        return [=](bool on_gpu) {
            Func stage("stage"), f("f");
            stage(x, y) = cast(type, x * 3 + y * 101);
            f(x, y) = read(stage);
            if (on_gpu) {
                f.gpu_tile(x, y, lane, row, lanes, rows, TailStrategy::RoundUp).gpu_lanes(lane);
                stage.compute_at(f, row)
                    .split(x, x, lane, lanes, TailStrategy::RoundUp)
                    .gpu_lanes(lane)
                    .unroll(x);
            }
            return f;
        };
    }

    /// Checks the values on the driver and on subgroups of every size. Gives those that shuffled.
    static std::vector<uint32_t> sizes_that_shuffle(const PipelineBuilder &build,
                                                    const std::vector<int> &extents) {
        EXPECT_TRUE(same_as_cpu(build, extents));
        std::vector<uint32_t> sizes;
        for (uint32_t size = 4; size <= 128; size *= 2) {
            Simulation run;
            EXPECT_TRUE(simulated_as_cpu(build, extents, {size}, &run)) << size;
            if (run.used_subgroups) {
                sizes.push_back(size);
            }
        }
        return sizes;
    }

    Var x{"x"}, y{"y"}, lane{"lane"}, row{"row"};
    std::function<Expr(const Func &)> stencil = [this](const Func &g) {
        return g(x - 1, y) * 2 + g(x + 1, y);
    };
};

TEST_F(VulkanLanes, ShufflesNeedASubgroupThatHoldsARowAndDividesTheBlock) {
    using Sizes = std::vector<uint32_t>;
    EXPECT_EQ(sizes_that_shuffle(staged(4, 8, stencil), {8, 8}), (Sizes{4, 8, 16, 32}));
    EXPECT_EQ(sizes_that_shuffle(staged(32, 4, stencil), {64, 4}), (Sizes{32, 64, 128}));
    // The rows are padded to eight lanes.
    EXPECT_EQ(sizes_that_shuffle(staged(6, 2, stencil), {12, 4}), (Sizes{8, 16}));
}

TEST_F(VulkanLanes, TheFirstVariantShufflesAndTheLastSharesMemory) {
    const CompiledKernel kernel = compile_kernels(staged(32, 2, stencil)(true))[0];
    const SpirvText fast(kernel.variants.front().spirv), general(kernel.variants.back().spirv);
    EXPECT_THAT(kernel.variants.front().preconditions,
                Contains("subgroups of at least 32 threads"));
    EXPECT_GT(fast.count("OpGroupNonUniformShuffle"), 0);
    EXPECT_EQ(fast.count("OpControlBarrier") + fast.count("Workgroup"), 0) << fast.text();
    EXPECT_THAT(kernel.features, IsEmpty());
    EXPECT_EQ(general.count("OpControlBarrier"), 1);
    EXPECT_EQ(kernel.shared_bytes, 2 * 64 * 4);

    Options options;
    options.disabled_passes = {"use_subgroups"};
    EXPECT_EQ(
        compile_kernels(staged(32, 2, stencil)(true), core_target(), options)[0].variants.size(),
        1);
}

TEST_F(VulkanLanes, LanesThatReadOnlyTheirOwnElementsShareNothing) {
    const PipelineBuilder build =
        staged(32, 2, [&](const Func &g) { return g(x, y) * g(x + 32, y); });
    EXPECT_THAT(sizes_that_shuffle(build, {64, 4}), IsEmpty());
    const CompiledKernel kernel = compile_kernels(build(true))[0];
    EXPECT_EQ(kernel.shared_bytes, 0);
    EXPECT_EQ(SpirvText(kernel.variants.back().spirv).count("OpControlBarrier"), 0);
}

TEST_F(VulkanLanes, NarrowValuesAndGathersAreShuffled) {
    const Buffer<> hints = noise(UInt(8), {8, 4});
    const auto gather = [&](const Func &g) { return g(hints(x, y) % 32, y); };
    for (const Type type : {UInt(8), Int(16), Float(32), Bool()}) {
        EXPECT_THAT(sizes_that_shuffle(staged(4, 2, gather, type), {8, 4}), Contains(4)) << type;
    }
}

TEST_F(VulkanLanes, CopiesThatWouldNotFitGoThroughOneWordForEachThread) {
    // 16 rows of 1024 values would take 64 KiB.
    const PipelineBuilder build =
        staged(8, 16, [&](const Func &g) { return g(x + 1, y) + g(x + 1016, y); });
    EXPECT_EQ(compile_kernels(build(true))[0].shared_bytes, 8 * 16 * 4);
    EXPECT_TRUE(same_as_cpu(build, {8, 16}));
    EXPECT_TRUE(simulated_as_cpu(build, {8, 16}, {4}));
}

TEST_F(VulkanLanes, AStageWithoutLanesRunsOnce) {
    const auto build = [&](bool on_gpu) {
        const RDom r(1, 7);
        Func scan("scan"), f("f");
        scan(x, y) = x + y;
        scan(r, y) += scan(r - 1, y);
        f(x, y) = scan(x % 8, y);
        if (on_gpu) {
            f.gpu_tile(x, y, lane, row, 8, 2).gpu_lanes(lane);
            scan.compute_at(f, row).bound(x, 0, 8).gpu_lanes(x).update().unscheduled();
        }
        return f;
    };
    EXPECT_THAT(sizes_that_shuffle(build, {16, 4}), IsEmpty());
}

TEST_F(VulkanLanes, LanesCountIntoSharedMemory) {
    const Buffer<> image = noise(UInt(8), {75, 3});
    const auto build = [&](bool on_gpu) {
        const RDom r(0, 75);
        const RVar step, term;
        Func counts("counts"), f("f");
        counts(x, y) = 0;
        counts(image(r, y) % 16, y) += 1;
        f(x, y) = counts(x, y);
        if (on_gpu) {
            f.bound(x, 0, 16).gpu_blocks(y).gpu_lanes(x);
            counts.compute_at(f, y)
                .gpu_lanes(x)
                .update()
                .atomic()
                .split(r, step, term, 16)
                .gpu_lanes(term);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {16, 3}));
    EXPECT_TRUE(simulated_as_cpu(build, {16, 3}, {4}));
    // One after the zeros and one before the copy, and none in the loop.
    EXPECT_EQ(
        SpirvText(compile_kernels(build(true))[0].variants.back().spirv).count("OpControlBarrier"),
        2);
}

TEST_F(VulkanLanes, ALaneThatFailsACheckStopsItsNeighboursBeforeTheyUseItsValue) {
    const Buffer<> table = noise(Int(32), {16});
    Param<int> bad;
    const auto build = [&] {
        Func index("index"), f("f");
        index(x, y) = require(x != bad, (x + y) % 16, "lane", x);
        f(x, y) = table(unsafe_promise_clamped(index(x + 1, y), 0, 15)) + index(x, y);
        f.gpu_tile(x, y, lane, row, 4, 2, TailStrategy::RoundUp).gpu_lanes(lane);
        index.compute_at(f, row)
            .split(x, x, lane, 4)
            .gpu_lanes(lane)
            .store_in(MemoryType::Register);
        return f;
    };
    bad.set(3);
    EXPECT_THAT(error_of<RuntimeError>([&] {
                    run_on_device(build(), {8, 2});
                }),
                HasSubstr("lane 3"));
    const Simulation run = simulate(build(), {8, 2}, {4});
    EXPECT_TRUE(run.has_failed_check);
    EXPECT_EQ(run.fault, "");
}

}  // namespace
}  // namespace lanewise::test
