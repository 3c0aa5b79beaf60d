#include "support/pipelines.h"
#include "support/spirv_text.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Options, AreSetFromText) {
    Options options;
    options.set("host_lane_limit", "3");
    options.set("disabled_passes", "reuse_loads,delay_stores");
    EXPECT_EQ(options.host_lane_limit, 3);
    EXPECT_THAT(options.disabled_passes, ElementsAre("reuse_loads", "delay_stores"));
    options.set("disabled_passes", "");
    EXPECT_THAT(options.disabled_passes, ElementsAre());
}

TEST(Options, BadTextIsRefusedWithTheWayOut) {
    EXPECT_THAT(error_of([] { Options().set("colour", "red"); }),
                AllOf(HasSubstr("colour"), HasSubstr("disabled_passes, host_lane_limit")));
    for (const char *value : {"", "4x", "99999999999"}) {
        EXPECT_THAT(error_of([&] { Options().set("host_lane_limit", value); }),
                    HasSubstr("whole number"));
    }
}

Func reversed_rows() {
    const Var x, y;
    Func f;
    f(x, y) = noise(UInt(8), {400, 3})(300 - x * 3, y) / 2 + cast<uint8_t>(x * -3 + y);
    return f;
}

TEST(Options, OnlyOptionalPassesCanBeDisabled) {
    Options options;
    options.disabled_passes = {"legalize"};
    EXPECT_THAT(error_of([&] { compile_kernels(reversed_rows(), core_target(), options); }),
                AllOf(HasSubstr("legalize"), HasSubstr("reuse_loads")));
}

TEST(VulkanOptions, AKernelIsRightWithoutEachOptimization) {
    const Buffer<> expected = reversed_rows().realize({100, 3});
    for (const char *pass : {"coalesce_wide_threads", "loop_over_masked_lanes",
                             "reuse_loads,forward_stores,compute_in_words,delay_stores"}) {
        Func f = reversed_rows();
        schedule_rows(f, f.args()[0], f.args()[1], 32);
        Options options;
        options.set("disabled_passes", pass);
        enable(f, device_target(), options);
        Buffer<> actual = f.realize({100, 3}, device_target());
        actual.copy_to_host();
        EXPECT_TRUE(same_values(expected, actual)) << pass;
    }
}

}  // namespace
}  // namespace lanewise::test
