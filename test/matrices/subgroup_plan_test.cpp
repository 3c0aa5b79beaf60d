#include "runtime/subgroup_plan.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using runtime::plan_subgroups;
using runtime::Subgroups;
using table::Component;

uint32_t planned_size(const Subgroups &device, uint32_t threads, uint32_t least) {
    return plan_subgroups(device, threads, least, {}).value_or(runtime::SubgroupPlan{}).size;
}

TEST(SubgroupPlan, TheUsualSizeIsTakenIfItFitsAndOtherwiseOneThatCanBeRequired) {
    const Subgroups fixed{16, 0, 0, 0, {}}, flexible{64, 16, 64, 8, {}};
    EXPECT_EQ(planned_size(fixed, 64, 8), 16);
    EXPECT_EQ(planned_size(fixed, 64, 32), 0);
    EXPECT_EQ(planned_size(fixed, 24, 8), 0);
    EXPECT_EQ(planned_size(flexible, 128, 32), 64);
    EXPECT_EQ(planned_size(flexible, 96, 16), 32);
    EXPECT_EQ(planned_size(flexible, 48, 32), 0);
    // It would take nine subgroups.
    EXPECT_EQ(planned_size(flexible, 144, 16), 0);
}

class MatrixPlan : public testing::Test {
protected:
    /// The matrices' rows, columns and depth, and a subgroup's grid of them. Empty if none fits.
    std::vector<uint32_t> planned(const std::vector<std::array<uint32_t, 3>> &shapes) const {
        Subgroups device{
            32, 0, 0, 0, {{{Component::Int8, Component::Int8}, Component::Int32, 16, 16, 32}}};
        for (const auto &[rows, columns, depth] : shapes) {
            device.matrices.push_back({{Component::Float16, Component::Float16},
                                       Component::Float32,
                                       rows,
                                       columns,
                                       depth});
        }
        std::vector<uint32_t> values;
        for (const auto &[id, value] : plan_subgroups(device, product.threads, 1, product)
                                           .value_or(runtime::SubgroupPlan{})
                                           .constants) {
            values.push_back(value);
        }
        return values;
    }

    table::Product product{{Component::Float16, Component::Float16},
                           Component::Float32,
                           128,
                           128,
                           64,
                           16,
                           {1, 0},
                           128};
};

TEST_F(MatrixPlan, TheLargestShapeIsSharedOutInSquares) {
    EXPECT_THAT(planned({{16, 8, 8}, {16, 16, 16}, {16, 8, 16}}),
                testing::ElementsAre(16, 16, 16, 4, 4, 16));
    EXPECT_THAT(planned({{8, 8, 16}}), testing::ElementsAre(8, 8, 16, 8, 8, 64));
}

TEST_F(MatrixPlan, ASmallProductTakesTheShapeThatKeepsMostSubgroupsBusy) {
    product.rows = 32;
    product.columns = 16;
    EXPECT_THAT(planned({{16, 16, 16}, {16, 8, 16}}), testing::ElementsAre(16, 8, 16, 1, 1, 1));
}

TEST_F(MatrixPlan, OtherTypesAndShapesThatDoNotDivideAreNoUse) {
    EXPECT_THAT(planned({}), testing::IsEmpty());
    EXPECT_THAT(planned({{32, 32, 16}, {16, 16, 128}, {4, 4, 4}}), testing::IsEmpty());
}

}  // namespace
}  // namespace lanewise::test
