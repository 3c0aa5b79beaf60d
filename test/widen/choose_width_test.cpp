// Which kernels are widened, by how much, and what `inspect` says of the others.
#include "widen/schedules.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

TEST(ChooseWidth, FollowsTheElementSizesAndTheSchedulesOwnLanes) {
    for (const PlainSchedule &schedule : plain_schedules()) {
        const ImageParam in(schedule.input_type, 2, "in");
        const CompiledKernel kernel = compile_kernels(schedule.build(in, true)).back();
        EXPECT_EQ(kernel.widened_by, schedule.width)
            << schedule << ": " << kernel.not_widened_because;
    }
}

class WideningChoice : public testing::Test {
protected:
    Func tiled(const Expr &value) {
        Func f("f");
        f(x, y) = value;
        return f.gpu_tile(x, y, xi, yi, 16, 16);
    }

    static std::string summary_of(const Func &f, const Options &options = {}) {
        return summary(compile_kernels(f, all_types_target(), options).back());
    }

    static void expect_obstacle(const Func &f, const std::string &obstacle) {
        EXPECT_THAT(summary_of(f), testing::ContainsRegex("not widened: .*" + obstacle));
    }

    Var x{"x"}, y{"y"}, xi{"xi"}, yi{"yi"};
    ImageParam bytes{UInt(8), 2, "bytes"}, floats{Float(32), 2, "floats"};
};

TEST_F(WideningChoice, TheInteriorHasWholeAccessesDespiteABoundaryCondition) {
    const Func clamped = BoundaryConditions::repeat_edge(floats);
    EXPECT_THAT(summary_of(tiled(clamped(x, y - 1) + clamped(x, y))),
                testing::AllOf(testing::HasSubstr("widened: a thread does the work of 4"),
                               testing::HasSubstr("load floats float32x4: 16 bytes"),
                               testing::ContainsRegex("store f\\S* float32x4: 16 bytes")));
}

TEST_F(WideningChoice, InterleavedChannelsAreStoredTogether) {
    const Var c("c");
    Func f("f");
    f(x, y, c) = bytes(x, y) + cast<uint8_t>(c);
    f.output_buffer().dim(0).set_stride(3).dim(2).set_stride(1).set_bounds(0, 3);
    f.reorder(c, x, y).unroll(c).gpu_tile(x, y, xi, yi, 16, 16);
    EXPECT_THAT(summary_of(f), testing::HasSubstr(" uint8x48: 3 x 16 bytes"));
}

TEST_F(WideningChoice, TheOptionGivesTheScheduleAsWritten) {
    Options options;
    options.set("widen", "false");
    EXPECT_THAT(summary_of(tiled(bytes(x, y)), options),
                testing::AllOf(testing::HasSubstr("no vectors"),
                               testing::HasSubstr("not widened: the option is off")));
}

TEST_F(WideningChoice, LeavesAloneWhatCouldDependOnTheOrderOfThreads) {
    expect_obstacle(tiled(require(bytes(x, y) > 0, bytes(x, y))), "has a check");
    EXPECT_EQ(compile_kernels(tiled(require(bytes(x, y) > 0, bytes(x, y))),
                              all_types_target().with_feature(Target::NoAsserts))
                  .at(0)
                  .widened_by,
              16);

    const RDom r(0, bytes.width(), 0, bytes.height());
    const RVar ri("ri"), rj("rj");
    Func counts("counts"), marks("marks");
    counts(x) = 0;
    counts(cast<int>(bytes(r.x, r.y))) += 1;
    counts.update().atomic().gpu_tile(r.x, r.y, ri, rj, 16, 16);
    expect_obstacle(counts, "counts may update the same elements");

    marks(x) = 0;
    marks(r.x + r.y) = 1;
    marks.update().allow_race_conditions().gpu_tile(r.x, r.y, ri, rj, 16, 16);
    expect_obstacle(marks, "marks may update the same elements");
}

TEST_F(WideningChoice, LeavesAloneWhatWouldNotGain) {
    expect_obstacle(tiled(bytes(x, y)).bound(x, 0, 256).bound(y, 0, 256), "grid is so small");
    expect_obstacle(
        tiled(sin(floats(x, y)) + cos(floats(x, y)) + exp(floats(x, y)) + log(floats(x, y))),
        "bound by its arithmetic");

    const Param<int> radius("radius");
    const RDom r(0, radius);
    expect_obstacle(tiled(sum(floats(x + r, y))), "unknown alignment");

    Func transposed("transposed");
    transposed(x, y) = floats(x, y);
    expect_obstacle(transposed.reorder(y, x).gpu_tile(y, x, yi, xi, 16, 16), "side by side");

    const Var lane("lane");
    Func wide("wide");
    wide(x, y) = floats(x, y);
    wide.split(x, x, lane, 4).vectorize(lane).gpu_tile(x, y, xi, yi, 16, 16);
    expect_obstacle(wide, "wide already");
}

TEST_F(WideningChoice, APrivateArrayLimitsTheWidth) {
    for (const auto &[rows, width] : {std::pair(2, 16), std::pair(8, 4), std::pair(24, 1)}) {
        Func column("column");
        column(x, y) = bytes(x, y) * 3;
        const Func f = tiled(column(x, y) + column(x, y + rows - 1));
        column.compute_at(f, xi);
        EXPECT_EQ(compile_kernels(f).back().widened_by, width);
    }
}

}  // namespace
}  // namespace lanewise::test
