#include "narrow/widen_narrow_types.h"

#include "interpreter/ir_nodes.h"
#include "interpreter/kernel_builder.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace lanewise::test {
namespace {

/// How many masks it takes to store `value` as a uint32.
int masks_for(const Expr &value) {
    const Stmt widened = widen_narrow_types(store("out", 0, cast<uint32_t>(value)));
    verify_widened(widened);
    const std::vector<const Call *> calls = nodes_in<Call>(widened);
    return static_cast<int>(std::count_if(calls.begin(), calls.end(), [](const Call *call) {
        return call->is_intrinsic(Call::bitwise_and);
    }));
}

Expr byte(int index) {
    return load("in", index, UInt(8));
}

TEST(Narrow, WrappingArithmeticIsMaskedOnceWhereItShows) {
    EXPECT_EQ(masks_for((byte(0) + byte(1)) * byte(2) - byte(3)), 1);
    EXPECT_EQ(masks_for(min(byte(0) + byte(1), byte(2))), 1);
}

TEST(Narrow, BoundsMakeMasksNeedless) {
    const Expr sum = cast<uint16_t>(byte(0)) + cast<uint16_t>(byte(1)) * 2 + byte(2);
    EXPECT_EQ(masks_for(cast<uint8_t>(sum >> 2)), 0);
    EXPECT_EQ(masks_for(cast<uint8_t>(sum >> 1)), 1);
    EXPECT_EQ(masks_for(cast<uint8_t>(min(sum, 255))), 0);
}

TEST(Narrow, OnlyLongStretchesOfVectorsPrefer16Bits) {
    const auto prefers = [](Type source, int lanes, int steps) {
        const Expr index = lanes == 1 ? Expr(0) : Ramp::make(0, 1, lanes);
        Expr value = cast(UInt(16, lanes), load("in", index, source));
        for (int i = 0; i < steps; i++) {
            value = value * 3 + 1;
        }
        return prefers_16_bits(store("out", index, value));
    };
    EXPECT_TRUE(prefers(UInt(16), 8, 4));
    EXPECT_FALSE(prefers(UInt(16), 8, 1));
    EXPECT_FALSE(prefers(UInt(16), 1, 40));
    EXPECT_FALSE(prefers(UInt(8), 8, 40));
}

TEST(Narrow, TheCheckerRejectsNarrowArithmetic) {
    EXPECT_THROW(verify_widened(store("out", 0, byte(0) + byte(1))), InternalError);
}

}  // namespace
}  // namespace lanewise::test
