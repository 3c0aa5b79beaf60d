#include "lower/pointwise.h"

#include <gtest/gtest.h>

#include <fmt/format.h>
#include <fmt/ostream.h>

#include <random>

namespace lanewise::test {
namespace {

struct Operands {
    Expr a, b, c;
};

/// Every pair of edge values in `a` and `b`, then random values of every magnitude.
Operands add_operands(Pointwise &p, Type type) {
    const int bits = type.bits();
    const uint64_t top = uint64_t{1} << (bits - 1);
    std::vector<uint64_t> edges;
    for (const uint64_t value :
         {uint64_t{0}, uint64_t{1}, uint64_t{2}, uint64_t{3}, uint64_t{7}, uint64_t{100},
          uint64_t{1} << (bits / 2), top / 2, top - 2, top - 1}) {
        edges.insert(edges.end(), {value, ~value});
    }
    std::mt19937_64 random(bits);
    const auto any_value = [&] {
        const uint64_t value = random() >> (64 - bits) >> (random() % 2 * (random() % bits));
        return random() % 2 == 0 ? value : ~value;
    };
    const size_t n = edges.size();
    std::vector<Expr> operands;
    for (const size_t period : {size_t{1}, n, size_t{0}}) {
        Buffer<> values(type, 10 * Pointwise::granule);
        for (size_t i = 0; i < values.number_of_elements(); i++) {
            uint64_t value = period != 0 && i < 3 * n * n ? edges[i / period % n] : any_value();
            value &= type.is_bool() ? 1 : ~uint64_t{0};
            std::memcpy(values.raw_buffer()->host + i * type.bytes(), &value, type.bytes());
        }
        operands.push_back(p.input(values));
    }
    return {operands[0], operands[1], operands[2]};
}

Expr with_code(halide_type_code_t code, const Expr &e) {
    return cast(e.type().with_code(code), e);
}

void add_divisions(Pointwise &p, const Operands &operands) {
    const auto &[a, b, c] = operands;
    const Type t = a.type();
    ADD_CASE(p, a / b);
    ADD_CASE(p, a % b);
    ADD_CASE(p, (a & 63) / 7);
    ADD_CASE(p, (a & 63) % ((b & 7) + 1));
    std::vector<Expr> divisors{make_const(t, 9), make_const(t, 16), t.max()};
    if (t.is_int()) {
        divisors.insert(divisors.end(), {make_const(t, -4), make_const(t, -7), t.min()});
    }
    for (const Expr &d : divisors) {
        const std::string name = fmt::format(" by {}", fmt::streamed(d));
        p.add("quotient" + name, a / d);
        p.add("remainder" + name, a % d);
        p.add("truncated remainder" + name, mod_round_to_zero(a, d));
    }
    // The CPU traps on a truncating division by zero, or one that overflows.
    const Expr safe = select(b == 0 || b == make_const(t, -1), make_const(t, 5), b);
    ADD_CASE(p, div_round_to_zero(a, safe));
    ADD_CASE(p, mod_round_to_zero(a, safe));
    ADD_CASE(p, div_round_to_zero(a, make_const(t, 8)));
}

void add_bit_operations(Pointwise &p, const Operands &operands) {
    const auto &[a, b, c] = operands;
    const int bits = a.type().bits();
    const Expr up = with_code(Type::UInt, c) % bits;
    const Expr either = with_code(Type::Int, c) % (2 * bits - 1) - (bits - 1);
    ADD_CASE(p, a << up);
    ADD_CASE(p, a >> up);
    ADD_CASE(p, a << either);
    ADD_CASE(p, a >> either);
    ADD_CASE(p, a >> cast<int8_t>(either));
    ADD_CASE(p, rounding_shift_right(a, up));
    ADD_CASE(p, rounding_shift_right(a, either));
    ADD_CASE(p, rounding_shift_left(a, either));
    ADD_CASE(p, rounding_shift_right(a, 3));
    ADD_CASE(p, popcount(a));
    ADD_CASE(p, count_leading_zeros(a));
    ADD_CASE(p, count_trailing_zeros(a));
    ADD_CASE(p, (a & ~b) ^ (b | c));
    ADD_CASE(p, extract_bits<uint8_t>(a, cast<int>(up)));
    ADD_CASE(p, extract_bits<int16_t>(a, -3));
    ADD_CASE(p, mux(cast<int>(c & 7) - 2, {a, b, c}));
}

void add_fixed_point(Pointwise &p, const Operands &operands) {
    const auto &[a, b, c] = operands;
    ADD_CASE(p, saturating_add(a, b));
    ADD_CASE(p, saturating_sub(a, b));
    ADD_CASE(p, halving_add(a, b));
    ADD_CASE(p, halving_sub(a, b));
    ADD_CASE(p, rounding_halving_add(a, b));
    ADD_CASE(p, absd(a, b));
    if (a.type().is_int()) {
        ADD_CASE(p, abs(a));
    }
    for (const Type to : {UInt(8), Int(8), UInt(16), Int(16), UInt(32), Int(32)}) {
        p.add(fmt::format("saturating cast to {}", fmt::streamed(to)), saturating_cast(to, a));
    }
    ADD_CASE(p, saturating_cast(a.type().with_code(a.type().is_int() ? Type::UInt : Type::Int), a));
    ADD_CASE(p, cast<bool>(a));
    ADD_CASE(p, cast(a.type(), a < b));
}

/// Operations that the CPU computes at twice the size.
void add_full_products(Pointwise &p, const Operands &operands) {
    const auto &[a, b, c] = operands;
    const int bits = a.type().bits();
    const Expr amount = with_code(Type::UInt, c) % (2 * bits);
    ADD_CASE(p, mul_shift_right(a, b, amount));
    ADD_CASE(p, rounding_mul_shift_right(a, b, amount));
    for (const int q : {3, bits - 1, bits, bits + 5}) {
        p.add(fmt::format("product >> {}", q), mul_shift_right(a, b, q));
        p.add(fmt::format("rounded product >> {}", q), rounding_mul_shift_right(a, b, q));
    }
    ADD_CASE(p, lerp(a, b, cast<uint8_t>(c)));
    ADD_CASE(p, lerp(a, b, cast<uint16_t>(c)));
    ADD_CASE(p, lerp(a, b, cast<uint32_t>(c)));
    ADD_CASE(p, lerp(a, b, cast<float>(cast<int>(cast<uint32_t>(c) % 0x1000001)) / 0x1000000));
}

void add_widening(Pointwise &p, const Operands &operands) {
    const auto &[a, b, c] = operands;
    const Expr wide = widening_mul(with_code(a.type().code(), c & 63), b);
    const Expr either = with_code(Type::Int, c) % 13 - 6;
    ADD_CASE(p, widening_add(a, b));
    ADD_CASE(p, widening_sub(a, b));
    ADD_CASE(p, widening_mul(a, b));
    ADD_CASE(p, widening_mul(with_code(Type::UInt, a), with_code(Type::Int, b)));
    ADD_CASE(p, widening_shift_left(a, either));
    ADD_CASE(p, widening_shift_right(a, either));
    ADD_CASE(p, widen_right_add(wide, a));
    ADD_CASE(p, widen_right_sub(wide, a));
    ADD_CASE(p, widen_right_mul(widening_add(a, b), c & 63));
    ADD_CASE(p, concat_bits({a, b}));
    ADD_CASE(p, (widening_add(a, b) + c) / 3);
}

void check_type(Type type) {
    Pointwise p;
    const Operands operands = add_operands(p, type);
    add_divisions(p, operands);
    add_bit_operations(p, operands);
    add_fixed_point(p, operands);
    if (type.bits() <= 32) {
        add_full_products(p, operands);
    }
    if (type.bits() <= 16) {
        add_widening(p, operands);
    }
    p.expect_same_as_cpu(Device::Vulkan, {1, 2});
}

TEST(LowerIntegersVulkan, UInt8) {
    check_type(UInt(8));
}

TEST(LowerIntegersVulkan, Int8) {
    check_type(Int(8));
}

TEST(LowerIntegersVulkan, UInt16) {
    check_type(UInt(16));
}

TEST(LowerIntegersVulkan, Int16) {
    check_type(Int(16));
}

TEST(LowerIntegersVulkan, UInt32) {
    check_type(UInt(32));
}

TEST(LowerIntegersVulkan, Int32) {
    check_type(Int(32));
}

TEST(LowerIntegersVulkanWideTypes, UInt64) {
    check_type(UInt(64));
}

TEST(LowerIntegersVulkanWideTypes, Int64) {
    check_type(Int(64));
}

TEST(LowerIntegersVulkanWideTypes, Widening) {
    Pointwise p;
    for (const Type type : {UInt(32), Int(32)}) {
        add_widening(p, add_operands(p, type));
    }
    p.expect_same_as_cpu(Device::Vulkan, {1, 3});
}

TEST(LowerIntegersVulkan, Bool) {
    Pointwise p;
    const auto [a, b, c] = add_operands(p, Bool());
    const Expr weight = add_operands(p, UInt(8)).a;
    ADD_CASE(p, a + b);
    ADD_CASE(p, a - b);
    ADD_CASE(p, a * b);
    ADD_CASE(p, a / b);
    ADD_CASE(p, a % b);
    ADD_CASE(p, min(a, b));
    ADD_CASE(p, max(a, b));
    ADD_CASE(p, a < b);
    ADD_CASE(p, a <= b);
    ADD_CASE(p, a != b);
    ADD_CASE(p, (a & b) | (~a ^ c));
    ADD_CASE(p, cast<float>(a));
    ADD_CASE(p, cast<int8_t>(a));
    ADD_CASE(p, cast<bool>(cast<float>(weight)));
    ADD_CASE(p, lerp(a, b, weight));
    ADD_CASE(p, lerp(weight, weight / 3, c));
    ADD_CASE(p, saturating_cast(Bool(), weight));
    p.expect_same_as_cpu(Device::Vulkan, {1, 6});
}

// lavapipe 22.3 gets these wrong when they are printed as signed comparisons.
TEST(LowerIntegersVulkanWideTypes, WidenedValuesCompareWithConstants) {
    Pointwise p;
    const Expr a = cast<int64_t>(add_operands(p, Int(32)).a);
    const Expr negative = make_const(Int(64), -9);
    ADD_CASE(p, a);
    ADD_CASE(p, a < 0);
    ADD_CASE(p, a > negative);
    ADD_CASE(p, a <= negative);
    ADD_CASE(p, a >= 5);
    ADD_CASE(p, clamp(a, negative, 5));
    p.expect_same_as_cpu(Device::Vulkan, {1, 2});
}

// Halide leaves these undefined, and CPUs differ.
TEST(LowerIntegersVulkan, AShiftPastTheSizeMovesEveryBitOut) {
    const std::vector<int> amounts{32, 33, 64, 255, 256, std::numeric_limits<int>::max()};
    Pointwise p;
    const Expr far = p.input(amounts);
    const Expr negative = p.input(std::vector<int>{-77});
    ADD_CASE(p, negative >> far);
    ADD_CASE(p, negative << -far);
    ADD_CASE(p, negative << far);
    ADD_CASE(p, cast<uint32_t>(negative) >> far);
    ADD_CASE(p, cast<uint8_t>(negative) << cast<uint8_t>(min(far, 200)));
    const Buffer<uint64_t> bits = p.run(Device::Vulkan, 2);
    bits.for_each_element([&](int i, int c) { ASSERT_EQ(bits(i, c), c < 2 ? 0xffffffff : 0); });
}

}  // namespace
}  // namespace lanewise::test
