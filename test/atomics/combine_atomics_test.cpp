#include "atomics/atomic_update.h"
#include "atomics/combine_atomics.h"
#include "fuzz/simulated_device.h"
#include "interpreter/kernel_builder.h"
#include "support/spirv_text.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

class CombineAtomicsInLoops : public testing::Test {
protected:
    static Stmt update(Intrinsic op, const Expr &index, const Expr &operand) {
        return AtomicUpdate{op, "f", index, operand}.make();
    }

    /// Checks the results, and tells whether the loop still has an atomic update.
    static bool stays_in_loop(const std::vector<Stmt> &body) {
        const Stmt before =
            make_kernel(1, 1, 0, {serial_loop("r", int_var("turns"), Block::make(body))});
        const Stmt after = combine_atomics_in_loops(before);
        const auto run = [](const Stmt &kernel, int turns, int place) {
            Interpreter machine;
            machine.set("turns", turns)
                .set("place", place)
                .set_buffer("f", std::vector{5, 6, 7, 8});
            machine.run(kernel);
            return machine.buffer<int>("f");
        };
        EXPECT_EQ(run(after, 4, 1), run(before, 4, 1));
        // With no turn, an index may be anything.
        EXPECT_EQ(run(after, 0, 100), run(before, 0, 100));
        const Stmt loop = find_statement(
            after, [](const Stmt &s) { return s.as<For>() && s.as<For>()->name == "r"; });
        return find_statement(loop,
                              [](const Stmt &s) { return AtomicUpdate::match(s).has_value(); })
            .defined();
    }

    Expr r = int_var("r"), place = int_var("place");
};

TEST_F(CombineAtomicsInLoops, AnElementThatStaysTheSameIsUpdatedOnce) {
    for (const Intrinsic op : {Intrinsic::AtomicAdd, Intrinsic::AtomicMin, Intrinsic::AtomicMax}) {
        EXPECT_FALSE(stays_in_loop({update(op, place, r * 5 - 3), update(op, 1, r)}));
        EXPECT_FALSE(stays_in_loop({LetStmt::make(
            "next", place + 1, IfThenElse::make(r % 2 == 1, update(op, int_var("next"), r * 9)))}));
    }
}

TEST_F(CombineAtomicsInLoops, OtherUsesOfTheBufferKeepTheUpdateInItsPlace) {
    const Stmt add = update(Intrinsic::AtomicAdd, place, r);
    EXPECT_TRUE(stays_in_loop({update(Intrinsic::AtomicAdd, r, 1)}));
    EXPECT_TRUE(stays_in_loop({add, update(Intrinsic::AtomicMin, 1, 7)}));
    EXPECT_TRUE(stays_in_loop({add, store("f", 0, load("f", 1))}));
    EXPECT_TRUE(stays_in_loop({add, barrier()}));
}

class VulkanAtomicSums : public testing::Test {
protected:
    /// Sums 150 terms for each row, with `threads` by `rows` threads a block.
    PipelineBuilder row_sums(Type type, int threads, int rows,
                             bool in_shared_memory = false) const {
        const Buffer<> image = noise(type, {150, 6});
        return [=](bool on_gpu) {
            const RDom r(0, 150);
            const RVar step, term;
            const Var row, block;
            Func sums("sums"), f("f");
            sums(y) = make_zero(type);
            sums(y) += type.is_float() ? image(r, y) : image(r, y) / 256;
            f(y) = sums(y);
            if (on_gpu) {
                f.gpu_tile(y, block, row, rows, TailStrategy::GuardWithIf);
                Stage update = sums.update()
                                   .atomic()
                                   .split(r, step, term, threads)
                                   .reorder(step, term, y)
                                   .gpu_threads(term);
                if (in_shared_memory) {
                    sums.compute_at(f, block).gpu_threads(y);
                    update.gpu_threads(y);
                } else {
                    sums.compute_root().gpu_tile(y, row, rows, TailStrategy::GuardWithIf);
                    update.gpu_tile(y, block, row, rows, TailStrategy::GuardWithIf);
                }
            }
            return f;
        };
    }

    Var y{"y"};
};

TEST_F(VulkanAtomicSums, SubgroupsThatSpanRowsKeepThemApart) {
    for (const Type type : {Float(32), Int(32)}) {
        for (const bool in_shared_memory : {false, true}) {
            const PipelineBuilder build = row_sums(type, 12, 3, in_shared_memory);
            EXPECT_TRUE(same_as_cpu(build, {5}));
            for (const uint32_t size : {4, 8, 32}) {
                Simulation run;
                EXPECT_TRUE(simulated_as_cpu(build, {5}, {size}, &run)) << type << size;
                EXPECT_TRUE(run.used_subgroups);
            }
        }
    }
}

TEST_F(VulkanAtomicSums, EachLevelOfDeviceGetsItsVariant) {
    const std::vector<KernelVariant> variants =
        compile_kernels(row_sums(Float(32), 32, 1)(true))[1].variants;
    ASSERT_EQ(variants.size(), 3);
    const auto uses = [&](const char *opcode) {
        std::vector<bool> found;
        found.reserve(variants.size());
        for (const KernelVariant &variant : variants) {
            found.push_back(SpirvText(variant.spirv).count(opcode) > 0);
        }
        return found;
    };
    EXPECT_THAT(uses("OpAtomicFAddEXT"), testing::ElementsAre(true, false, false));
    EXPECT_THAT(uses("OpGroupNonUniformFAdd"), testing::ElementsAre(true, true, false));
    EXPECT_THAT(uses("OpAtomicCompareExchange"), testing::ElementsAre(false, true, true));
    EXPECT_THAT(variants[0].features, testing::Contains("shaderBufferFloat32AtomicAdd"));
    EXPECT_THAT(variants[2].features, testing::IsEmpty());
}

TEST_F(VulkanAtomicSums, StrictSumsAreNotRegrouped) {
    const Target strict = core_target().with_feature(Target::StrictFloat);
    const std::vector<KernelVariant> variants =
        compile_kernels(row_sums(Float(32), 32, 1)(true), strict)[1].variants;
    ASSERT_EQ(variants.size(), 1);
    const SpirvText text(variants[0].spirv);
    EXPECT_GT(text.count("OpFAdd"), 0);
    EXPECT_EQ(text.count("OpFAdd"), text.count("OpAtomicCompareExchange"));
}

}  // namespace
}  // namespace lanewise::test
