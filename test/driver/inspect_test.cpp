#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test::inspecting {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Kind = MemoryAccess::Kind;
using Limit = MemoryAccess::Limit;

const Var x("x"), y("y");

ImageParam image(const std::string &name, Type type = Float(32)) {
    return {type, 2, name};
}

Func rows(const Expr &value, int lanes) {
    Func f("rows");
    f(x, y) = value;
    schedule_rows(f, x, y, lanes, TailStrategy::RoundUp);
    return f;
}

/// The first access of `kind` to a buffer whose name has `buffer` in it.
MemoryAccess access(const KernelVariant &variant, const std::string &buffer,
                    Kind kind = Kind::Load) {
    for (const MemoryAccess &found : variant.accesses) {
        if (found.kind == kind && found.buffer.find(buffer) != std::string::npos) {
            return found;
        }
    }
    throw std::runtime_error("there is no such access to " + buffer);
}

auto limited_by(Limit limit, const std::vector<int> &widths, const std::string &reason = "") {
    return AllOf(testing::Field("limit", &MemoryAccess::limit, limit),
                 testing::Field("widths", &MemoryAccess::widths, widths),
                 testing::Field("reason", &MemoryAccess::reason, HasSubstr(reason)));
}

TEST(Inspect, SaysWhatLimitsEachLoad) {
    const Param<int> step("step");
    ImageParam shifted = image("shifted");
    shifted.dim(0).set_min(0);
    const Expr index = cast<int>(image("indices", UInt(8))(x, y));
    const Func f =
        rows(image("dense")(x, y) + image("strided")(5 * x, y) + image("stepped")(step * x, y) +
                 image("table")(index, 0) + image("scalar")(0, y) + shifted(x + 1, y),
             4);
    const KernelVariant best = inspect(f, all_types_target()).at(0).variants.front();
    EXPECT_THAT(access(best, "dense"), limited_by(Limit::None, {16}));
    EXPECT_EQ(access(best, "dense").type, Float(32, 4));
    EXPECT_THAT(access(best, "strided"), limited_by(Limit::Stride, {4, 4, 4, 4}, "5 elements"));
    EXPECT_THAT(access(best, "stepped"), limited_by(Limit::Stride, {4, 4, 4, 4}, "run-time"));
    EXPECT_THAT(access(best, "table"), limited_by(Limit::Gather, {4, 4, 4, 4}));
    EXPECT_THAT(access(best, "indices"), limited_by(Limit::Lanes, {4}, "4 bytes"));
    EXPECT_THAT(access(best, "scalar"), limited_by(Limit::Lanes, {4}, "not vectorized"));
    EXPECT_THAT(access(best, "shifted"), limited_by(Limit::Alignment, {16, 4}, "at byte 4"));
}

TEST(Inspect, NamesTheArgumentsBehindAlignment) {
    ImageParam in = image("source");
    in.dim(0).set_min(0).dim(1).set_min(0);
    Func f = rows(in(x, y), 8);
    f.output_buffer().dim(0).set_min(0).dim(1).set_min(0);
    const CompiledKernel kernel = inspect(f, all_types_target()).at(0);
    const std::string &out = f.name();

    ASSERT_EQ(kernel.variants.size(), 3);
    EXPECT_THAT(kernel.variants[0].preconditions,
                testing::UnorderedElementsAre("the offset of " + in.name() + " is a multiple of 4",
                                              in.name() + ".stride.1 is a multiple of 4",
                                              "the offset of " + out + " is a multiple of 4",
                                              out + ".stride.1 is a multiple of 4"));
    EXPECT_THAT(kernel.variants[1].preconditions, Each(Not(HasSubstr("source"))));
    EXPECT_THAT(kernel.variants[2].preconditions, IsEmpty());
    EXPECT_THAT(access(kernel.variants[1], out, Kind::Store), limited_by(Limit::None, {16}));
    EXPECT_EQ(access(kernel.variants[1], "source").reason,
              fmt::format("16-byte alignment is unknown because of the offset of {0} and "
                          "{0}.stride.1",
                          in.name()));
}

TEST(Inspect, NamesTheLoopOrValueBehindAlignment) {
    const Expr shift = cast<int>(image("shifts", UInt(8))(0, y));
    const Func f = rows(image("sheared")(x + y, y) + image("warped")(x + shift, y), 4);
    const KernelVariant best = inspect(f, all_types_target()).at(0).variants.front();
    EXPECT_THAT(access(best, "sheared"),
                limited_by(Limit::Alignment, {4, 4, 4, 4}, "the loop " + f.name() + ".s0.y"));
    EXPECT_THAT(access(best, "warped").reason, HasSubstr("a value that the kernel computes"));
}

TEST(Inspect, SeesMasksAtomicsAndSharedWords) {
    Func masked("masked"), counts("counts");
    masked(x, y) = cast<uint8_t>(x);
    schedule_rows(masked, x, y, 4, TailStrategy::Predicate);
    const CompiledKernel kernel = inspect(masked, core_target()).at(0);
    EXPECT_THAT(kernel.variants[0].accesses,
                Contains(limited_by(Limit::Masked, {4, 4}, "2 are atomics")));

    const RDom r(0, 64);
    const RVar thread;
    counts(x) = {0, 0.0F};
    const Expr bin = image("bins", UInt(8))(r, 0);
    counts(bin) = {counts(bin)[0] + 1, counts(bin)[1] + 0.5F};
    counts.update().atomic().gpu_tile(r, thread, 8);
    const KernelVariant update = inspect(counts, all_types_target()).at(0).variants[0];
    EXPECT_THAT(access(update, counts.name() + ".0", Kind::Atomic), limited_by(Limit::Atomic, {4}));
    EXPECT_THAT(access(update, counts.name() + ".1", Kind::Atomic), limited_by(Limit::Atomic, {4}));
}

TEST(Inspect, SeesSharedAndPrivateArrays) {
    const Var block, thread, lane;
    Func tile("tile"), own("own"), f;
    tile(x) = cast<float>(x);
    own(x) = tile(x) * 2;
    f(x) = own(x) + own(x + 4);
    f.split(x, block, x, 64).split(x, thread, lane, 4).vectorize(lane);
    f.gpu_blocks(block).gpu_threads(thread);
    tile.compute_at(f, block).gpu_threads(x);
    own.compute_at(f, thread).store_in(MemoryType::Register).vectorize(x, 4);
    const KernelVariant best = inspect(f, all_types_target()).at(0).variants.front();
    EXPECT_THAT(access(best, "tile"), limited_by(Limit::SharedArray, {4, 4, 4, 4}, "only 4 bytes"));
    EXPECT_THAT(access(best, "tile", Kind::Store), limited_by(Limit::Lanes, {4}));
    EXPECT_THAT(access(best, "own"), limited_by(Limit::Private, {4, 4, 4, 4}));
}

TEST(Inspect, GivesLanesCodeAndASummary) {
    const ImageParam in = image("taps");
    Func f = rows(in(5 * x, y) + in(5 * x, y + 1), 7);
    f.never_partition_all();
    const CompiledKernel kernel = inspect(f, all_types_target()).at(0);
    ASSERT_EQ(kernel.vectors.size(), 1);
    EXPECT_EQ(kernel.vectors[0].lanes, 7);
    EXPECT_THAT(kernel.vectors[0].groups, ElementsAre(4, 3));
    EXPECT_THAT(spirv_text(kernel.variants[0]), HasSubstr("OpEntryPoint GLCompute"));
    EXPECT_THAT(summary(kernel),
                AllOf(testing::StartsWith("kernel " + f.name() + "\n  7 lanes: 4 + 3\n"),
                      HasSubstr("\n    load " + in.name() + " float32x7: 7 x 4 bytes; its lanes " +
                                "lie 5 elements apart (2 times)\n")));

    const CompiledKernel opencl = inspect(rows(x, 19), Target("host-opencl")).at(0);
    EXPECT_THAT(
        summary(opencl),
        testing::EndsWith("\n  19 lanes: 16 + 3\n  8 x 1 x 1 threads, 0 shared bytes, 1 binding\n"
                          "  not widened: its vectors are wide already\n"));
    EXPECT_EQ(spirv_text(opencl.variants.at(0)), "");
}

TEST(Inspect, SaysHowEachCheckLeaves) {
    const Var block, thread;
    const Param<int> gain("gain");
    Func tile, f;
    tile(x) = require(gain > 0, x, "gain") + require(x != 21, x, "early");
    f(x) = require(tile(x) < 99, tile(x + 1), "late");
    f.gpu_tile(x, block, thread, 16, TailStrategy::RoundUp);
    tile.compute_at(f, block).gpu_threads(x);

    const CompiledKernel kernel = inspect(f, core_target()).at(0);
    const auto exit = [](const char *what, KernelExit::Lowering lowering, const char *reason) {
        return testing::FieldsAre(HasSubstr(what), lowering, HasSubstr(reason));
    };
    EXPECT_THAT(kernel.exits, testing::UnorderedElementsAre(
                                  exit("requirement_failed(\"gain\")", KernelExit::Lowering::Return,
                                       "all threads"),
                                  exit("early", KernelExit::Lowering::Vote, "a barrier may follow"),
                                  exit("late", KernelExit::Lowering::Return, "no barrier")));
    EXPECT_THAT(summary(kernel), HasSubstr(": vote; a barrier may follow, and it depends on "));
}

TEST(Inspect, LeavesThePipelineAsItWas) {
    Pipeline pipeline(rows(x + y, 4));
    int own_calls = 0, inspecting_calls = 0;
    Options options;
    options.on_kernel = [&](const CompiledKernel &) { own_calls++; };
    enable(pipeline, core_target(), options);
    options.on_kernel = [&](const CompiledKernel &) { inspecting_calls++; };

    EXPECT_EQ(inspect(pipeline, all_types_target(), options).size(), 1);
    EXPECT_EQ(own_calls, 0);
    pipeline.compile_to_module({}, "pipeline", core_target());
    EXPECT_EQ(own_calls, 1);
    EXPECT_EQ(inspecting_calls, 1);
    EXPECT_THAT(error_of([] { inspect(Pipeline(), core_target()); }), HasSubstr("undefined"));
}

}  // namespace
}  // namespace lanewise::test::inspecting
