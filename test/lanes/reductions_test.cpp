#include "fuzz/simulated_device.h"
#include "support/spirv_text.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using Reduce = std::function<Expr(const Expr &)>;

class VulkanRowReductions : public testing::Test {
protected:
    /// Each thread has a part, one thread of each row reduces `terms` of them, and all use that.
    PipelineBuilder reduction(Type type, int threads, int rows, const Expr &terms,
                              const Reduce &reduce) const {
        const Buffer<> image = noise(type, {threads, 6});
        return [=](bool on_gpu) {
            const RDom r(0, terms);
            const Var row;
            Func part("part"), total("total"), f("f");
            part(x, y) = type.is_float() ? image(x, y) : image(x, y) / 1024;
            total(x, y) = reduce(part(r, y));
            f(x, y) = part(x, y) - total(0, y);
            if (on_gpu) {
                f.bound(x, 0, threads)
                    .split(y, y, row, rows, TailStrategy::GuardWithIf)
                    .gpu_blocks(y)
                    .gpu_threads(x, row);
                part.compute_at(f, y).bound(x, 0, threads).gpu_threads(x, y);
                total.compute_at(f, y).gpu_threads(x, y);
            }
            return f;
        };
    }

    static bool is_shared_out(const PipelineBuilder &build, int threads, uint32_t subgroup_size) {
        EXPECT_TRUE(same_as_cpu(build, {threads, 5}));
        Simulation run;
        EXPECT_TRUE(simulated_as_cpu(build, {threads, 5}, {subgroup_size}, &run));
        return run.used_subgroups;
    }

    Var x{"x"}, y{"y"};
    Reduce add = [](const Expr &e) { return sum(e); };
};

TEST_F(VulkanRowReductions, NeighboursHelpWithSumsMinimaAndMaxima) {
    for (const Type type : {Float(32), Int(32), UInt(32)}) {
        for (const Reduce &reduce : {add, Reduce([](const Expr &e) { return minimum(e); }),
                                     Reduce([](const Expr &e) { return maximum(e); })}) {
            EXPECT_TRUE(is_shared_out(reduction(type, 64, 1, 64, reduce), 64, 16)) << type;
        }
    }
}

TEST_F(VulkanRowReductions, EachRowHasItsOwnHelpersOnAnySubgroup) {
    for (const uint32_t size : {4, 8, 32, 128}) {
        EXPECT_TRUE(is_shared_out(reduction(Float(32), 32, 4, 29, add), 32, size)) << size;
    }
    EXPECT_TRUE(is_shared_out(reduction(Int(32), 24, 2, 24, add), 24, 16));
    EXPECT_FALSE(is_shared_out(reduction(Int(32), 24, 1, 24, add), 24, 16));
}

TEST_F(VulkanRowReductions, TheNumberOfTermsMayBeAnArgument) {
    Param<int> terms;
    for (const int count : {0, 1, 37}) {
        terms.set(count);
        EXPECT_TRUE(is_shared_out(reduction(Int(32), 64, 1, min(terms, 64), add), 64, 32));
    }
}

TEST_F(VulkanRowReductions, OtherReductionsKeepTheirOrder) {
    const auto variants = [&](const PipelineBuilder &build, const Target &target = core_target()) {
        return compile_kernels(build(true), target)[0].variants.size();
    };
    EXPECT_EQ(variants(reduction(Float(32), 64, 1, 64, add)), 2);
    EXPECT_EQ(variants(reduction(Float(32), 64, 1, 64, add),
                       core_target().with_feature(Target::StrictFloat)),
              1);
    EXPECT_EQ(variants(reduction(Float(32), 64, 1, 8, add)), 1);
    EXPECT_EQ(variants(reduction(Float(32), 64, 1, 64, [](const Expr &e) { return product(e); })),
              1);
}

}  // namespace
}  // namespace lanewise::test
