#include "legalize/shuffle_plan.h"

#include <gmock/gmock.h>

namespace lanewise {
namespace {

using testing::ElementsAre;

TEST(ShufflePlan, AWholeSourceInOrderIsAnIdentity) {
    const ShufflePlan plan = plan_shuffle({{1, 0}, {1, 1}, {1, 2}}, {4, 3});
    EXPECT_EQ(plan.kind, ShufflePlan::Kind::Identity);
    EXPECT_THAT(plan.sources, ElementsAre(1));
    EXPECT_EQ(plan_shuffle({{0, 0}, {0, 1}, {0, 2}}, {4, 3}).kind, ShufflePlan::Kind::Shuffle);
}

TEST(ShufflePlan, OneLaneRepeatedIsABroadcast) {
    EXPECT_EQ(plan_shuffle({{0, 2}, {0, 2}}, {4}).kind, ShufflePlan::Kind::Broadcast);
}

TEST(ShufflePlan, OnlyTheSourcesInUseAreIndexed) {
    const ShufflePlan plan = plan_shuffle({{2, 1}, {0, 3}, {2, 0}}, {4, 4, 2});
    EXPECT_THAT(plan.sources, ElementsAre(2, 0));
    EXPECT_THAT(plan.indices, ElementsAre(1, 5, 0));
    EXPECT_EQ(plan.stride(), std::nullopt);
}

TEST(ShufflePlan, LanesAreLocatedAmongSourcesOfMixedWidths) {
    const std::vector<LanePick> picks = locate_lanes({5, 0, 1, 4}, {1, 4, 2});
    EXPECT_THAT(picks, ElementsAre(testing::FieldsAre(2, 0), testing::FieldsAre(0, 0),
                                   testing::FieldsAre(1, 0), testing::FieldsAre(1, 3)));
}

}  // namespace
}  // namespace lanewise
