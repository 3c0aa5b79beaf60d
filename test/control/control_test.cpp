#include "control/control_statements.h"
#include "control/random_kernel.h"
#include "control/uniformity.h"
#include "control/verify_control.h"
#include "driver/compile_pipeline.h"
#include "interpreter/kernel_builder.h"
#include "ir/errors.h"
#include "ir/forms.h"
#include "ir/kernel_memory.h"
#include "support/pipelines.h"

#include <lanewise/passes.h>

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::array<DeviceAPI, 3> apis = {DeviceAPI::Vulkan, DeviceAPI::Metal, DeviceAPI::WebGPU};

const Expr t = thread_id();

LoweredControl lower(const Stmt &kernel, DeviceAPI api = DeviceAPI::Vulkan) {
    return lower_control(kernel, Target(), ControlFeatures::of(api));
}

/// Runs the kernel and then its report. Any Fault but a reported check is thrown on.
std::vector<std::string> run(Interpreter &machine, const LoweredControl &lowered) {
    machine.set_buffer(lowered.status_buffer, sizeof(uint32_t) * lowered.status_words);
    machine.run(lowered.kernel);
    if (lowered.report.defined()) {
        const std::optional<Fault::Kind> fault = fault_of(machine, lowered.report);
        EXPECT_EQ(fault.value_or(Fault::FailedCheck), Fault::FailedCheck);
    }
    return machine.failed_checks;
}

Expr error(const std::vector<Expr> &values) {
    return Call::make(Int(32), "halide_error_test", values, Call::Extern);
}

Stmt leave() {
    return make_statement(Intrinsic::Return);
}

int count_barriers(const Stmt &s) {
    int count = 0;
    find_statement(s, [&](const Stmt &node) {
        count += is_barrier(node);
        return false;
    });
    return count;
}

/// Each thread checks an index and puts it in shared memory; its neighbour looks it up in a table.
class CheckedIndex : public testing::Test {
protected:
    CheckedIndex() {
        machine.set_buffer("in", std::vector<int>{0, 1, 99, 1});
        machine.set_buffer("table", std::vector<int>{10, 20}).set_buffer("out", 16);
    }

    static Stmt kernel(const std::vector<Stmt> &body) { return make_kernel(1, 4, 4, body); }

    Interpreter machine;
    const Expr is_valid = load("in", t) < 2;
    const Stmt produce = store("shared", t, load("in", t));
    const Stmt consume = store("out", t, load("table", load("shared", 3 - t)));
    const Stmt checked = kernel(
        {AssertStmt::make(is_valid, error({t, load("in", t)})), produce, barrier(), consume});
};

TEST_F(CheckedIndex, DroppingTheCheckReadsOutOfBounds) {
    EXPECT_EQ(fault_of(machine, kernel({produce, barrier(), consume})), Fault::OutOfBounds);
}

TEST_F(CheckedIndex, APlainReturnStrandsTheWorkgroup) {
    const Stmt naive = kernel({IfThenElse::make(!is_valid, leave()), produce, barrier(), consume});
    EXPECT_EQ(fault_of(machine, naive), Fault::DivergentBarrier);
    EXPECT_THAT(error_of<InternalError>([&] {
                    verify_uniform_barriers(naive, ControlFeatures::of(DeviceAPI::Vulkan));
                }),
                HasSubstr("may return before a barrier"));
}

TEST_F(CheckedIndex, AFlagAloneLetsANeighbourIndexWithGarbage) {
    const Stmt naive = kernel(
        {IfThenElse::make(is_valid, produce), barrier(), IfThenElse::make(is_valid, consume)});
    EXPECT_EQ(fault_of(machine, naive), Fault::UninitializedRead);
    machine.options.check_initialization = false;
    EXPECT_EQ(fault_of(machine, naive), Fault::OutOfBounds);
}

TEST_F(CheckedIndex, AVoteStopsTheWorkgroupAndReportsTheThreadsValues) {
    EXPECT_THAT(run(machine, lower(checked)),
                ElementsAre("halide_error_test(int32(2), int32(99))"));
    for (const DeviceAPI api : apis) {
        EXPECT_EQ(run(machine, lower(checked, api)).size(), 1U);
        EXPECT_THAT(machine.buffer<int>("out"), Each(0));
    }
}

TEST_F(CheckedIndex, APassingCheckChangesNothing) {
    machine.set_buffer("in", std::vector<int>{0, 1, 1, 1});
    for (const DeviceAPI api : apis) {
        EXPECT_THAT(run(machine.set_buffer("out", 16), lower(checked, api)), IsEmpty());
        EXPECT_THAT(machine.buffer<int>("out"), ElementsAre(20, 20, 20, 10));
    }
}

TEST_F(CheckedIndex, NoAssertsDropsTheCheck) {
    const LoweredControl lowered = lower_control(checked, Target("host-no_asserts"), {});
    EXPECT_EQ(lowered.status_words, 0);
    EXPECT_EQ(count_barriers(lowered.kernel), 1);
    EXPECT_EQ(fault_of(machine, lowered.kernel), Fault::OutOfBounds);
}

TEST_F(CheckedIndex, VotesExtendTheOnlySharedAllocation) {
    for (const DeviceAPI api : {DeviceAPI::Metal, DeviceAPI::OpenCL}) {
        EXPECT_EQ(find_kernel_memory(lower(checked, api).kernel).shared.size(), 1U);
    }
}

TEST_F(CheckedIndex, BarriersStayUnconditionalWhereNoneMayHangOnAVote) {
    const auto has_conditional_barrier = [&](DeviceAPI api) {
        const Stmt twice = kernel({AssertStmt::make(is_valid, 0), barrier(), barrier()});
        return find_statement(
                   lower(twice, api).kernel,
                   [](const Stmt &s) { return s.as<IfThenElse>() && count_barriers(s) > 0; })
            .defined();
    };
    EXPECT_TRUE(has_conditional_barrier(DeviceAPI::Metal));
    EXPECT_FALSE(has_conditional_barrier(DeviceAPI::WebGPU));
    EXPECT_FALSE(has_conditional_barrier(DeviceAPI::D3D12Compute));
}

TEST(Control, AKernelThatNeedsNothingIsUntouched) {
    const Stmt kernel = make_kernel(
        2, 4, 4,
        {serial_loop("i", block_id() + int_var("n"),
                     Block::make(IfThenElse::make(t < 2, store("shared", t, 1)), barrier()))});
    for (const DeviceAPI api : apis) {
        EXPECT_TRUE(lower(kernel, api).kernel.same_as(kernel));
        EXPECT_EQ(lower(kernel, api).status_words, 0);
    }
}

TEST(Control, OnlyATrapThatCouldStrandABarrierVotes) {
    const auto votes = [](const std::vector<Stmt> &body, int threads = 4) {
        const Stmt kernel = make_kernel(2, threads, 0, body);
        return count_barriers(lower(kernel).kernel) != count_barriers(kernel);
    };
    const Stmt divergent = AssertStmt::make(t < int_var("n"), 0);
    const Stmt uniform = AssertStmt::make(load("in", block_id()) < int_var("n"), 0);
    EXPECT_TRUE(votes({divergent, barrier()}));
    EXPECT_FALSE(votes({divergent, barrier()}, 1));
    EXPECT_FALSE(votes({barrier(), divergent}));
    EXPECT_TRUE(votes({serial_loop("i", 2, Block::make(barrier(), divergent))}));
    EXPECT_FALSE(votes({IfThenElse::make(block_id() == 0, divergent, barrier())}));
    EXPECT_FALSE(votes({uniform, barrier()}));
    EXPECT_TRUE(votes({IfThenElse::make(t == 0, uniform), barrier()}));
    EXPECT_TRUE(votes({uniform, barrier(), store("in", t, 0)}));
}

TEST(Control, UniformityNamesItsCause) {
    const auto cause = [](const Expr &value, const Stmt &before = barrier(),
                          const Stmt &after = barrier()) {
        const Stmt let = LetStmt::make("v", value, after);
        const Stmt body = LetStmt::make("u", t / 2, Block::make(before, let));
        const Stmt kernel = make_kernel(2, 4, 4, {store("out", t, 0), body});
        return Uniformity(kernel, ControlFeatures::of(DeviceAPI::Vulkan))
            .of(let)
            .value.value_or("");
    };
    EXPECT_EQ(cause(load("in", block_id()) + int_var("n")), "");
    EXPECT_THAT(cause(load("in", int_var("u"))), HasSubstr("thread_id_x"));
    EXPECT_THAT(cause(load("out", 0)), HasSubstr("out, which the kernel writes"));
    EXPECT_EQ(cause(load("shared", 0)), "");
    EXPECT_THAT(cause(load("shared", 0), Block::make(barrier(), store("shared", 0, 1))),
                HasSubstr("shared memory"));
    EXPECT_THAT(cause(load("shared", 0), barrier(), store("shared", 0, 1)),
                HasSubstr("shared memory"));
}

TEST(Control, RecordingAFailureDoesNotSpoilAVote) {
    const Stmt steered = Block::make(barrier(), IfThenElse::make(int_var("v") > 0, barrier()));
    const Stmt kernel = make_kernel(1, 4, 1,
                                    {store("shared", 0, 1), barrier(),
                                     AssertStmt::make(int_var("n") > 0, error({t})),
                                     LetStmt::make("v", load("shared", 0), steered)});
    EXPECT_EQ(count_barriers(lower(kernel).kernel), 3);
}

TEST(Control, ThreadsThatAreOutOfRangeStillReachTheBarrier) {
    const Stmt work =
        Block::make({store("shared", t, t + 1), barrier(), store("out", t, load("shared", 1 - t))});
    for (const Stmt &body : {IfThenElse::make(t < 2, work),
                             Block::make(IfThenElse::make(t >= 2, exit_thread()), work)}) {
        const Stmt kernel = make_kernel(1, 16, 2, {body});
        Interpreter machine;
        EXPECT_EQ(fault_of(machine.set_buffer("out", 8), kernel), Fault::DivergentBarrier);
        for (const DeviceAPI api : apis) {
            EXPECT_THAT(run(machine.set_buffer("out", 8), lower(kernel, api)), IsEmpty());
            EXPECT_THAT(machine.buffer<int>("out"), ElementsAre(2, 1));
        }
    }
}

TEST(Control, ALoopThatCantBeRepairedShowsTheBarrierTheBranchAndTheCause) {
    const Stmt count = Block::make(store("out", t, load("out", t) + 1), barrier());
    const Stmt kernel = make_kernel(1, 2, 0, {serial_loop("i", load("in", t), count)});
    Interpreter machine;
    machine.set_buffer("in", std::vector<int>{300, -4}).set_buffer("out", 8);
    run(machine, lower(kernel));
    EXPECT_THAT(machine.buffer<int>("out"), ElementsAre(300, 0));
    EXPECT_THAT(error_of([&] { lower(kernel, DeviceAPI::WebGPU); }),
                AllOf(HasSubstr("Func \"f\""), HasSubstr("gpu_thread_barrier(2)"),
                      HasSubstr("for (i, 0, "), HasSubstr("a load from in")));
    EXPECT_THAT(error_of<InternalError>([&] { verify_uniform_barriers(kernel, {}); }),
                HasSubstr("only some threads"));
}

TEST(Control, WhatItCantLowerIsRefused) {
    const Expr buried = barrier().as<Evaluate>()->value + 1;
    EXPECT_THAT(error_of([&] { lower(make_kernel(1, 4, 0, {store("out", t, buried)})); }),
                HasSubstr("barrier inside an expression"));
    const Stmt update = store("h", 0, require(load("h", 0) < 9, load("h", 0) + 1));
    EXPECT_THAT(error_of([&] { lower(make_kernel(1, 4, 0, {Atomic::make("h", "", update)})); }),
                HasSubstr("Func \"h\" has an atomic update"));
    EXPECT_THAT(error_of([] { lower(barrier()); }), HasSubstr("outermost loop"));
}

TEST(Control, AFailingLaneKeepsTheWholeAccessFromRunning) {
    const Expr index = load("in", Ramp::make(0, 1, 4));
    const Expr message = Call::make(index.type(), "halide_error_test", {index}, Call::Extern);
    const Expr checked =
        Call::make(index.type(), Call::require, {index < 2, index, message}, Call::Intrinsic);
    const Stmt kernel = make_kernel(1, 1, 0, {store("out", checked, load("table", checked))});
    Interpreter machine;
    machine.set_buffer("in", std::vector<int>{0, 7, 1, 9}).set_buffer("out", 8);
    machine.set_buffer("table", std::vector<int>{10, 20});
    EXPECT_THAT(run(machine, lower(kernel)), ElementsAre("halide_error_test(int32(7))"));
    EXPECT_THAT(machine.buffer<int>("out"), Each(0));
}

TEST(Control, TextThatMessagesShareStaysOnTheHost) {
    const Expr text = Call::make(type_of<const char *>(), Call::stringify,
                                 {Expr("thread"), t, int_var("n")}, Call::PureIntrinsic);
    const Stmt check =
        AssertStmt::make(t != int_var("n"), error({Variable::make(text.type(), "s")}));
    const Stmt kernel = make_kernel(1, 4, 0, {LetStmt::make("s", text, check)});
    Interpreter machine;
    EXPECT_THAT(run(machine.set("n", 2), lower(kernel)),
                ElementsAre("halide_error_test(stringify(thread, int32(2), int32(2)))"));
    EXPECT_THAT(run(machine, lower(kernel, DeviceAPI::Metal)),
                ElementsAre("halide_error_test(stringify(thread, ?, int32(2)))"));
    EXPECT_EQ(lower(kernel).status_words, 2);
}

TEST(Control, ACheckInAThreadCountIsLeftForTheHostToo) {
    const Stmt kernel =
        make_kernel(1, int_var("threads"), 0, {store("out", t, int_var("threads"))});
    const For *blocks = kernel.as<For>();
    const Expr threads = require(int_var("n") < 5, int_var("n"));
    const LoweredControl lowered =
        lower(For::make(blocks->name, 0, 1, blocks->for_type, Partition::Never, blocks->device_api,
                        LetStmt::make("threads", threads, blocks->body)));
    Interpreter machine;
    EXPECT_THAT(run(machine.set("n", 2).set_buffer("out", 8), lowered), IsEmpty());
    EXPECT_THAT(machine.buffer<int>("out"), ElementsAre(2, 2));
    EXPECT_EQ(fault_of(machine.set("n", 9), lowered.kernel), Fault::FailedCheck);
}

TEST(Control, UnreachableCodeIsReported) {
    const Expr lazy = Call::make(Int(32), Call::if_then_else,
                                 {t < int_var("n"), t, unreachable(Int(32))}, Call::PureIntrinsic);
    const LoweredControl lowered = lower(make_kernel(1, 4, 0, {store("out", t, lazy), barrier()}));
    Interpreter machine;
    EXPECT_THAT(run(machine.set_buffer("out", 16).set("n", 4), lowered), IsEmpty());
    EXPECT_THAT(run(machine.set_buffer("out", 12).set("n", 3), lowered),
                ElementsAre(AllOf(HasSubstr("unreachable"), HasSubstr("Func \"f\""))));
}

TEST(Control, ThePublicLegalizerTakesALimitOrAnApi) {
    const Expr lanes = Ramp::make(0, 1, 7);
    const Stmt wide = store("out", lanes, lanes * lanes);
    const auto widest_store = [](const Stmt &s) {
        int widest = 0;
        find_statement(s, [&](const Stmt &node) {
            widest =
                std::max(widest, node.as<Store>() ? node.as<Store>()->value.type().lanes() : 0);
            return false;
        });
        return widest;
    };
    EXPECT_EQ(widest_store(legalize(wide, 2)), 2);
    EXPECT_EQ(widest_store(legalize(wide, DeviceAPI::Metal)), 4);
    EXPECT_TRUE(legalize(wide, DeviceAPI::CUDA).same_as(wide));
    EXPECT_THAT(error_of([&] { legalize(wide, 0); }), HasSubstr("limit of 1 to"));
}

uint64_t setting(const char *name, uint64_t otherwise) {
    const std::string text = get_env_variable(name);
    return text.empty() ? otherwise : std::stoull(text);
}

struct Tally {
    int failed = 0;
    int divergent = 0;
};

void expect_same_meaning(const RandomKernel &random, DeviceAPI api, Tally &tally) {
    Interpreter expected = random.inputs;
    expected.options.allow_divergent_barriers = true;
    ASSERT_EQ(fault_of(expected, random.kernel).value_or(Fault::FailedCheck), Fault::FailedCheck);
    Interpreter strict = random.inputs;
    tally.divergent += fault_of(strict, random.kernel) == Fault::DivergentBarrier;
    tally.failed += !expected.failed_checks.empty();

    Interpreter actual = random.inputs;
    const std::vector<std::string> reported = run(actual, lower(random.kernel, api));
    actual.buffers.erase(status_buffer);
    ASSERT_EQ(reported.empty(), expected.failed_checks.empty());
    if (reported.empty()) {
        EXPECT_EQ(actual.buffers, expected.buffers);
        return;
    }
    // Without values, the check's number at the end of the message is all there is to compare.
    const bool has_values = ControlFeatures::of(api).has_compare_and_swap;
    const std::string known = reported[0].substr(has_values ? 0 : reported[0].rfind(','));
    EXPECT_THAT(expected.failed_checks, testing::Contains(testing::EndsWith(known)));
    EXPECT_THAT(actual.buffer<int>("steps"),
                testing::Pointwise(testing::Le(), expected.buffer<int>("steps")));
}

TEST(ControlProperty, RandomKernelsKeepTheirMeaningAndNeverDiverge) {
    const uint64_t first = setting("LANEWISE_CONTROL_SEED", 0);
    const uint64_t count = setting("LANEWISE_CONTROL_KERNELS", 600);
    Tally tally;
    for (uint64_t seed = first; seed < first + count; seed++) {
        const DeviceAPI api = apis[seed % apis.size()];
        const RandomKernel random = make_random_kernel(seed, api);
        try {
            expect_same_meaning(random, api, tally);
        } catch (const Fault &fault) {
            ADD_FAILURE() << fault.what();
        } catch (const Halide::Error &error) {
            ADD_FAILURE() << error.what();
        }
        ASSERT_FALSE(HasFailure()) << "LANEWISE_CONTROL_SEED=" << seed << "\n" << random.kernel;
    }
    fmt::print("{} kernels: {} fail a check, and {} diverge before lowering\n", count, tally.failed,
               tally.divergent);
}

TEST(Control, RandomKernelsBecomeValidSpirv) {
    for (uint64_t seed = 0; seed < 12; seed++) {
        const Stmt kernel = make_random_kernel(seed, DeviceAPI::Vulkan).kernel;
        EXPECT_NO_THROW(compile_pipeline(kernel, {}, core_target(), {}, {})) << "seed " << seed;
    }
}

}  // namespace
}  // namespace lanewise::test
