#include "ir/kernel_memory.h"
#include "ir/statements.h"
#include "support/autoschedulers.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

// Schedules that Halide 21 miscompiles before Lanewise sees them.

const Var x("x"), y("y"), xo("xo"), yo("yo"), xi("xi"), yi("yi");

Func edge_clamped_noise(Type type = Int(16)) {
    return BoundaryConditions::repeat_edge(noise(type, {40, 40}));
}

/// `f` reads two neighbouring elements of `g`, in tiles of 8 x 8 threads.
PipelineBuilder stencil(const std::function<void(Func &g, Func &f)> &schedule,
                        TailStrategy tail = TailStrategy::GuardWithIf) {
    return [=](bool on_gpu) {
        Func g("g"), f("f");
        g(x, y) = edge_clamped_noise()(x, y) / 2;
        g(x, y) += cast<int16_t>(x);
        f(x, y) = g(x / 2, y) - g((x + 1) / 2, y + 1);
        if (on_gpu) {
            schedule(g, f.gpu_tile(x, y, xo, yo, xi, yi, 8, 8, tail));
        }
        return f;
    };
}

TEST(VulkanMendedSchedules, AFuncAtTheOuterThreadLoopHasASliceForEveryThread) {
    for (const MemoryType memory : {MemoryType::Auto, MemoryType::Heap, MemoryType::GPUShared}) {
        const auto at_row = [&](Func &g, Func &f) { g.compute_at(f, yi).store_in(memory); };
        EXPECT_TRUE(same_as_cpu(stencil(at_row), {37, 37})) << memory;
    }
}

TEST(VulkanMendedSchedules, SlicesFitWhenAnotherStageHasMoreThreads) {
    for (const MemoryType memory : {MemoryType::Heap, MemoryType::GPUShared}) {
        const auto build = [&](bool on_gpu) {
            Func wide("wide"), first("first"), second("second"), f("f");
            wide(x) = x * x;
            first(x) = wide(x) + wide(x + 8);
            second(x) = first(x) * 3 - wide(x + 1);
            f(x) = first(x + 1) + second(x) + second(x + 2);
            if (on_gpu) {
                f.gpu_tile(x, xi, 4);
                wide.compute_at(f, x).gpu_threads(x);
                first.compute_at(f, xi).store_in(memory).unroll(x);
                second.compute_at(f, xi).store_in(memory);
            }
            return f;
        };
        EXPECT_TRUE(same_as_cpu(build, {32})) << memory;
    }
}

TEST(VulkanMendedSchedules, AFuncInAThreadLoopMayHaveThreadsOfItsOwn) {
    const auto with_threads = [](Func &g, Func &f) {
        g.compute_at(f, yi).gpu_threads(x).update().gpu_threads(x);
    };
    EXPECT_TRUE(same_as_cpu(stencil(with_threads), {37, 37}));
    EXPECT_TRUE(same_as_cpu(stencil(with_threads, TailStrategy::RoundUp), {32, 32}));
}

TEST(VulkanMendedSchedules, RegistersThatAnotherThreadReadsAreShared) {
    for (const bool has_threads : {true, false}) {
        const auto in_registers = [&](Func &g, Func &f) {
            g.compute_at(f, xo).store_in(MemoryType::Register).bound_extent(x, 6);
            if (has_threads) {
                g.gpu_threads(x, y).update().gpu_threads(x, y);
            }
        };
        EXPECT_TRUE(same_as_cpu(stencil(in_registers, TailStrategy::RoundUp), {32, 32}));
    }
}

TEST(MendedSchedules, RegistersThatEachThreadKeepsToItselfStay) {
    const auto has_shared_memory = [](int shift) {
        const Var xii("xii");
        Func g("g"), f("f");
        g(x, y) = 7 * x + y;
        f(x, y) = g(x, y) * g(x + shift, y);
        f.tile(x, y, xo, yo, xi, yi, 32, 8).split(xi, xi, xii, 4).unroll(xii);
        f.gpu_blocks(xo, yo).gpu_threads(xi, yi);
        g.compute_at(f, xo).store_in(MemoryType::Register);
        g.split(x, xi, xii, 4, TailStrategy::RoundUp).unroll(xii).gpu_threads(xi, y);
        return !find_kernel_memory(compile_kernels(f).at(0).variants[0].ir).shared.empty();
    };
    EXPECT_FALSE(has_shared_memory(0));
    EXPECT_TRUE(has_shared_memory(1));
}

/// `a` has to outlive `c`, which is allocated after the last stage that mentions `a`.
Func reread_in_a_loop(bool on_gpu) {
    const Var channel("channel");
    Func a("a"), b("b"), c("c"), f("f");
    a(x) = x * x;
    b(x, channel) = a(x) + a(x + 1) + channel;
    c(x, channel) = b(x, channel) * 3 + b(x + 1, channel);
    f(x, channel) = c(x, channel) - c(x + 1, channel);
    if (on_gpu) {
        f.split(x, xo, xi, 8).reorder(xi, channel, xo).gpu_blocks(xo).gpu_threads(xi);
        a.compute_at(f, xo).gpu_threads(x);
        b.compute_at(f, channel).gpu_threads(x);
        c.compute_at(f, channel).gpu_threads(x);
    }
    return f;
}

TEST(VulkanMendedSchedules, SharedMemoryThatALoopReadsAgainIsNotReused) {
    EXPECT_TRUE(same_as_cpu(reread_in_a_loop, {32, 3}));
}

TEST(VulkanMendedSchedules, AnAsynchronousProducerMayBeOnEitherSide) {
    for (const bool producer_on_gpu : {true, false}) {
        const auto build = [&](bool on_gpu) {
            Func a("a"), b("b"), f("f");
            a(x, y) = x + 3 * y;
            b(x, y) = x * y;
            f(x, y) = a(x, y) + b(x, y);
            f(x, y) += a(x + 1, y);
            if (on_gpu) {
                a.compute_root().async();
                b.compute_root();
                (producer_on_gpu ? a : f).gpu_tile(x, xi, 16);
                f.update().gpu_tile(x, xi, 16);
            }
            return f;
        };
        EXPECT_TRUE(same_as_cpu(build, {64, 10})) << producer_on_gpu;
    }
}

TEST(VulkanMendedSchedules, AHoistedTupleWithAValueThatStaysOnTheDevice) {
    const auto build = [](bool on_gpu) {
        Func pair("pair"), f("f");
        const RDom r(0, 4);
        pair(x, y) = {x + y, cast<float>(x)};
        pair(r, y) = {2 * r + cast<int>(pair(r, y)[1]), cast<float>(y)};
        f(x, y) = pair(x, y)[0];
        if (on_gpu) {
            const Var row;
            pair.compute_at(f, y).hoist_storage_root().gpu_tile(x, xi, 4);
            pair.update().gpu_tile(y, row, 1);
        }
        return f;
    };
    Func f = build(true);
    enable(f, device_target());
    EXPECT_TRUE(same_values(build(false).realize({8, 3}), f.realize({8, 3}, device_target())));
}

TEST(VulkanMendedSchedules, AHoistedAsynchronousProducerOnTheDevice) {
    for (const bool has_ring : {false, true}) {
        Func g("g"), f("f");
        g(x, y) = 3 * x + 100 * y + 1;
        f(x, y) = g(x, y);
        g.compute_at(f, y).hoist_storage_root().async().gpu_tile(x, xi, 4);
        if (has_ring) {
            g.ring_buffer(2);
        }
        enable(f, device_target());
        const Buffer<int> result = f.realize({8, 3}, device_target());
        result.for_each_element(
            [&](int i, int j) { EXPECT_EQ(result(i, j), 3 * i + 100 * j + 1); });
    }
}

TEST(VulkanMendedSchedules, AMemoizedFuncOnTheDeviceIsComputedEachTime) {
    for (const bool producer_on_gpu : {true, false}) {
        Param<int> gain("gain");
        Func table("table"), f("f");
        table(x) = x * gain;
        f(x) = table(x % 64) + 1;
        table.compute_root().memoize();
        if (producer_on_gpu) {
            table.gpu_tile(x, xi, 16);
        }
        enable(f.gpu_tile(x, xi, 16), device_target());
        testing::internal::CaptureStderr();
        f.compile_jit(device_target());
        EXPECT_THAT(testing::internal::GetCapturedStderr(),
                    testing::ContainsRegex("table.*memoize"));
        for (const int value : {2, 3, 2, 3}) {
            gain.set(value);
            const Buffer<int> result = f.realize({256}, device_target());
            result.for_each_element([&](int i) { ASSERT_EQ(result(i), i % 64 * value + 1); });
        }
    }
}

TEST(VulkanMendedSchedules, AMendedPipelineKeepsItsRequirementsAndTheUsersPasses) {
    struct RefusingPass : IRMutator {
        using IRMutator::mutate;
        Stmt mutate(const Stmt &s) override {
            return Block::make(
                AssertStmt::make(Variable::make(Int(32), size.name(), size.parameter()) != 7,
                                 Expr(-99)),
                s);
        }
        Param<int> size{"size"};
    } pass;
    Pipeline pipeline(reread_in_a_loop(true));
    pipeline.add_requirement(pass.size > 0, "the size must be positive");
    pipeline.add_custom_lowering_pass(&pass, nullptr);
    enable(pipeline, device_target());
    const auto run_with = [&](int size) {
        pass.size.set(size);
        return error_of<RuntimeError>([&] { pipeline.realize({32, 3}, device_target()); });
    };
    EXPECT_EQ(run_with(1), "no error");
    EXPECT_THAT(run_with(0), testing::HasSubstr("the size must be positive"));
    EXPECT_THAT(run_with(7), testing::HasSubstr("-99"));
}

TEST(VulkanMendedSchedules, SlicesInABlockWhoseShapeIsKnownOnlyAtRunTime) {
    const auto build = [](bool on_gpu) {
        Param<int> reach("reach", 2);
        Func h("h"), g("g"), f("f");
        h(x, y) = edge_clamped_noise()(x, y) / 4;
        g(x, y) = h(x, y) + h(x + reach, y + reach);
        f(x, y) = g(x, y) + g(x + 1, y);
        if (on_gpu) {
            f.gpu_tile(x, y, xo, yo, xi, yi, 4, 4);
            g.compute_at(f, xi).store_in(MemoryType::Heap);
            h.compute_at(f, xo).gpu_threads(x, y);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {24, 12}));
}

TEST(VulkanMendedSchedules, AutoschedulersWriteSchedulesThatWork) {
    for (const std::string name : {"Mullapudi2016", "Li2018", "Anderson2021"}) {
        const auto build = [&](bool on_gpu) {
            Func doubled("doubled"), across("across"), f("f");
            doubled(x, y) = edge_clamped_noise(UInt(16))(x, y) / 4;
            across(x, y) = doubled(x / 2, y) + doubled((x + 1) / 2, y);
            f(x, y) = across(x, y / 2) / 2 + across(x, (y + 1) / 2) / 2;
            if (on_gpu) {
                autoschedule_for_gpu(f.set_estimates({{0, 256}, {0, 256}}), name, device_target());
            }
            return f;
        };
        const testing::AssertionResult same = same_as_cpu(build, {257, 259});
        if (get_env_variable("LANEWISE_TEST_DRIVER") == "swiftshader" && name != "Li2018") {
            // These two ask for more than that driver's 256 threads a block.
            EXPECT_THAT(same.message(), testing::HasSubstr("maxComputeWorkGroupInvocations"));
        } else {
            EXPECT_TRUE(same) << name;
        }
    }
}

}  // namespace
}  // namespace lanewise::test
