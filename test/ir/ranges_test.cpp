#include "interpreter/kernel_builder.h"
#include "ir/ranges.h"

#include <gmock/gmock.h>
#include <random>

namespace lanewise::test {
namespace {

TEST(Ranges, SeesThroughRampsSelectsAndMasks) {
    const Expr x = int_var("x"), unknown = int_var("unknown");
    Ranges ranges;
    ranges.variables().push("x", {2, 9});
    EXPECT_EQ(ranges.of(Ramp::make(x, -3, 4)), ConstantInterval(-7, 9));
    EXPECT_EQ(ranges.of(select(unknown > 0, x, 20)), ConstantInterval(2, 20));
    EXPECT_EQ(ranges.of(unknown & 15), ConstantInterval(0, 15));
    EXPECT_EQ(ranges.of(serial_loop("i", x, barrier()).as<For>()), ConstantInterval(0, 8));
}

TEST(Ranges, ArithmeticThatMayWrapHasTheRangeOfItsType) {
    const Expr x = Variable::make(UInt(8), "x");
    Ranges ranges;
    ranges.variables().push("x", {100, 200});
    EXPECT_EQ(ranges.of(x + 55), ConstantInterval(155, 255));
    EXPECT_EQ(ranges.of(x + 56), ConstantInterval(0, 255));
    EXPECT_EQ(ranges.of(cast<int8_t>(x)), ConstantInterval(-128, 127));
}

/// Every operation that has a rule, on `a` and `b`.
std::vector<Expr> operations_on(const Expr &a, const Expr &b) {
    const Type type = a.type();
    const Expr distance = make_const(type.with_code(Type::UInt), 3);
    return {a + b,
            a - b,
            a * b,
            a / b,
            a % b,
            min(a, b),
            max(a, b),
            a & b,
            a | b,
            a ^ b,
            ~a,
            a >> distance,
            a << distance,
            select(a < b, a, b),
            abs(a),
            absd(a, b),
            cast<uint8_t>(a),
            cast<int8_t>(a * b),
            cast<int32_t>(a) - cast<int32_t>(b),
            reinterpret(type.with_code(type.is_int() ? Type::UInt : Type::Int), a)};
}

TEST(Ranges, HoldEveryValueThatAnOperationGives) {
    std::mt19937 random(1);
    for (const Type type : {UInt(8), Int(8), UInt(16), Int(16)}) {
        const int64_t least = ConstantInterval::bounds_of_type(type).min;
        const int64_t starts = (int64_t{1} << type.bits()) - 4;
        // Every other range lies at zero, where signs change and divisors vanish.
        const auto random_range = [&] {
            const auto low = static_cast<int64_t>(
                random() % 2 ? least + random() % starts : random() % 3 - (type.is_int() ? 2 : 0));
            return ConstantInterval(low, low + 4);
        };
        for (int round = 0; round < 12; round++) {
            const ConstantInterval a = random_range(), b = random_range();
            Ranges ranges;
            ranges.variables().push("a", a);
            ranges.variables().push("b", b);
            for (const Expr &e :
                 operations_on(Variable::make(type, "a"), Variable::make(type, "b"))) {
                const ConstantInterval range = ranges.of(e);
                for (int i = 0; i < 25; i++) {
                    const Expr value = Let::make(
                        "a", make_const(type, a.min + i / 5),
                        Let::make("b", make_const(type, b.min + i % 5), cast<int32_t>(e)));
                    Interpreter machine;
                    machine.set_buffer("out", std::vector<int>{0}).run(store("out", 0, value));
                    ASSERT_TRUE(range.contains(machine.buffer<int>("out")[0]))
                        << value << " is outside " << range;
                }
            }
        }
    }
}

}  // namespace
}  // namespace lanewise::test
