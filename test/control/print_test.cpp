#include "control/print_log.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::HasSubstr;
using testing::UnorderedElementsAreArray;

using Lines = std::vector<std::string>;

class VulkanPrint : public testing::Test {
protected:
    struct Console : JITUserContext {
        Lines lines;
        std::string error;
    };

    static Console run(Func f, const std::vector<int> &extents, const Target &target) {
        Console console;
        console.handlers.custom_print = [](JITUserContext *context, const char *text) {
            static_cast<Console *>(context)->lines.emplace_back(text);
        };
        console.handlers.custom_error = [](JITUserContext *context, const char *text) {
            static_cast<Console *>(context)->error = text;
        };
        enable(f, target);
        Buffer<> result(f.type(), extents);
        f.realize(&console, result, target);
        return console;
    }

    /// Checks that the GPU prints what the CPU does, in any order. Gives the number of lines.
    size_t lines_of(const Expr &value, int lanes, const Target &target = device_target()) const {
        Func on_cpu, on_gpu;
        on_cpu(x, y) = value;
        on_gpu(x, y) = value;
        schedule_rows(on_gpu, x, y, lanes);
        const Lines expected = run(on_cpu, {21, 2}, get_host_target()).lines;
        EXPECT_THAT(run(on_gpu, {21, 2}, target).lines, UnorderedElementsAreArray(expected))
            << lanes;
        return expected.size();
    }

    Var x{"x"}, y{"y"};
};

TEST_F(VulkanPrint, ValuesOfEveryTypeHaveTheCpusText) {
    Param<float> scale;
    scale.set(0.25F);
    std::vector<Expr> values{x - 5,
                             Expr("100% \"of\" {}"),
                             cast<uint8_t>(x * 40),
                             cast<int16_t>(-x),
                             x * scale,
                             scale,
                             y == 1,
                             reinterpret<uint32_t>(-x)};
    if (device_target() != core_target()) {
        values.insert(values.end(),
                      {cast<int64_t>(x) << 40, cast<double>(x) / 8, cast<float16_t>(x)});
    }
    for (const int lanes : {1, 4, 7}) {
        EXPECT_EQ(lines_of(print(values), lanes), 42);
    }
}

TEST_F(VulkanPrint, PrintWhenPrintsOnlyWhereItsConditionHolds) {
    for (const int lanes : {1, 8}) {
        EXPECT_EQ(lines_of(print_when(x % 5 == y, x * 2, "at", x, y) + print_when(y == 1, x, "row"),
                           lanes),
                  9 + 21);
    }
}

TEST_F(VulkanPrint, NoAssertsKeepsThePrints) {
    EXPECT_EQ(
        lines_of(print(require(x < 100, x)), 4, device_target().with_feature(Target::NoAsserts)),
        42);
}

TEST_F(VulkanPrint, AThreadsLinesKeepTheirOrderAcrossABarrier) {
    Func g, f;
    g(x) = print(x, "first");
    f(x) = print(g(x) + 1, "second");
    const Var thread;
    f.gpu_tile(x, thread, 1);
    g.compute_at(f, x).gpu_threads(x);
    EXPECT_THAT(run(f, {1}, device_target()).lines,
                testing::ElementsAre("0 first\n", "1 second\n"));
}

TEST_F(VulkanPrint, AnAtomicUpdatePrintsOnceHoweverOftenItIsTried) {
    const RDom r(0, 64);
    Func f;
    f(x) = cast<uint32_t>(1);
    f(x) *= print(cast<uint32_t>(r) * 2 + 1);
    f.gpu_blocks(x).update().atomic().gpu_threads(r).gpu_blocks(x);
    EXPECT_EQ(run(f, {1}, device_target()).lines.size(), 64);
}

TEST_F(VulkanPrint, WhatWasPrintedComesBeforeAFailedCheck) {
    Func f;
    f(x) = require(print(x, "seen") < 0, x, "too large");
    f.gpu_blocks(x);
    const Console console = run(f, {1}, device_target());
    EXPECT_THAT(console.lines, testing::ElementsAre("0 seen\n"));
    EXPECT_THAT(console.error, HasSubstr("too large"));
}

TEST_F(VulkanPrint, AFullLogSaysHowManyLinesItDropped) {
    Func f("chatty");
    f(x, y) = print(x);
    schedule_rows(f, x, y, 1);
    const Lines lines = run(f, {print_log_lines + 77, 1}, device_target()).lines;
    ASSERT_EQ(lines.size(), print_log_lines + 1);
    EXPECT_EQ(std::set(lines.begin(), lines.end()).size(), lines.size());
    EXPECT_THAT(lines.back(), HasSubstr("dropped 77 lines that Func \"chatty"));
}

TEST_F(VulkanPrint, AKernelThatDoesNotPrintHasNoLog) {
    Func noisy, quiet;
    noisy(x, y) = print(x);
    quiet(x, y) = noisy(x, y) + 1;
    schedule_rows(noisy.compute_root(), x, y, 1);
    schedule_rows(quiet, x, y, 1);
    const std::vector<CompiledKernel> kernels = compile_kernels(quiet);
    EXPECT_THAT(kernels[0].bindings, testing::Contains("lanewise.status"));
    EXPECT_THAT(kernels[1].bindings, testing::Not(testing::Contains("lanewise.status")));
}

}  // namespace
}  // namespace lanewise::test
