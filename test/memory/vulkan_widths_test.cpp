// Wide schedules on a real driver, through each variant.
#include "support/pipelines.h"

namespace lanewise::test {
namespace {

const Var x("x"), y("y");

TEST(VulkanWidths, StencilsShufflesAndGathersAtManyWidths) {
    const Buffer<> bytes = noise(UInt(8), {400, 5}, 1), shorts = noise(Int(16), {400, 5}, 2),
                   floats = noise(Float(32), {400, 5}, 3);
    for (const int lanes : {3, 8, 16, 17}) {
        const auto build = [&](bool on_gpu) {
            const auto tap = [&](int dx, int dy) { return cast<uint16_t>(bytes(x + dx, y + dy)); };
            Func f;
            f(x, y) = {cast<uint8_t>((tap(0, 0) + 2 * tap(1, 1) + 4 * tap(2, 0) + tap(3, 2)) / 8),
                       bytes(3 * x, y) ^ bytes(3 * x + 2, y),
                       select(x % 2 == 0, shorts(x / 2, y), shorts(x / 2, y + 1)),
                       shorts(cast<int>(bytes(x, y)), y) < shorts(199 - x, y),
                       floats(x + 1, y) - floats(2 * x, y)};
            if (on_gpu) {
                schedule_rows(f, x, y, lanes,
                              lanes == 17 ? TailStrategy::Predicate : TailStrategy::GuardWithIf);
            }
            return f;
        };
        EXPECT_TRUE(same_as_cpu(build, {lanes == 16 ? 128 : 101, 3})) << lanes << " lanes";
    }
}

TEST(VulkanWidths, PiecesOfWideThreadsAreDealtOut) {
    const Buffer<> in = noise(Float(32), {300, 2});
    for (const TailStrategy tail : {TailStrategy::ShiftInwards, TailStrategy::GuardWithIf}) {
        const auto build = [&](bool on_gpu) {
            Func f;
            f(x, y) = in(x, y) * 2 + in(x + 1, y) + cast<float>(x);
            if (on_gpu) {
                schedule_rows(f, x, y, 12, tail);
            }
            return f;
        };
        EXPECT_TRUE(same_as_cpu(build, {250, 2}));
    }
}

}  // namespace
}  // namespace lanewise::test
