#include "lower/pointwise.h"
#include "runtime/runtime.h"
#include "support/pipelines.h"
#include "support/spirv_text.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

namespace lanewise::test {
namespace {

template <typename T>
void check_small_float(int smallest_bits) {
    std::mt19937 random(1);
    std::vector<T> every, others;
    std::vector<float> between;
    for (int bits = 0; bits < 0x10000; bits++) {
        const auto flush = [&](int b) {
            return T::make_from_bits((b & 0x7fff) < smallest_bits ? 0 : b);
        };
        every.push_back(flush(bits));
        others.push_back(flush((bits + static_cast<int>(random() % 0x1000)) & 0xffff));
        // Halfway to the next value, or just to either side of that.
        const float next = float(flush((bits + 1) & 0xffff));
        const float tie = float(every.back()) + (next - float(every.back())) / 2;
        between.push_back(bits % 3 == 0 ? tie : std::nextafter(tie, bits % 3 == 1 ? 0 : 2 * tie));
    }
    Pointwise p;
    const Expr a = p.input(every);
    const Expr b = p.input(others);
    const Expr one = make_one(a.type());
    const Expr moderate = strict_float(select(abs(a) > 0.01F && abs(a) < 200, a, one));
    const Expr other = strict_float(select(abs(b) > 0.01F && abs(b) < 200, b, one));
    ADD_CASE(p, cast<float>(a));
    ADD_CASE(p, cast(a.type(), p.input(between)));
    ADD_CASE(p, strict_float(a + b));
    ADD_CASE(p, strict_float(a < b));
    ADD_CASE(p, strict_float(max(a, b)));
    ADD_CASE(p, is_nan(a));
    ADD_CASE(p, is_inf(a));
    ADD_CASE(p, strict_float(moderate * other - moderate));
    ADD_CASE(p, moderate / other);
    ADD_CASE(p, sqrt(abs(moderate)));
    ADD_CASE(p, cast<int>(round(moderate)) + 1);
    ADD_CASE(p, saturating_cast<uint8_t>(moderate));
    ADD_CASE(p, cast(a.type(), reinterpret<int16_t>(b)));
    if (!a.type().is_bfloat()) {
        ADD_CASE(p, strict_float(a * b * b));
    }
    p.expect_same_as_cpu(Device::Vulkan, {1, 4});
}

TEST(Float16Vulkan, EveryValueIsRoundedAsOnTheCpu) {
    check_small_float<float16_t>(0);
}

// Small bfloat16 values are left out: their sums are subnormal float32s, which a device may flush.
TEST(LowerFloatsVulkan, BFloat16IsRoundedAsOnTheCpu) {
    check_small_float<bfloat16_t>(0x0500);
}

TEST(Float16Vulkan, TheTestLayerBringsTheNativeVariantsIn) {
    device_target();
    const bool is_native = (runtime::selected_device().features & table::ExactFloat16) != 0;
    EXPECT_TRUE(is_native || get_env_variable("TEST_LAYER_EXACT_FLOAT16").empty());
}

// No case is strict, so nothing but float16 itself keeps a driver from fusing them.
TEST(Float16Vulkan, EachSumAndProductIsRoundedWithoutStrictFloat) {
    std::mt19937 random(2);
    std::vector<float16_t> every, others;
    for (int i = 0; i < 4 * 0x10000; i++) {
        every.push_back(float16_t::make_from_bits(i & 0xffff));
        // Any value, one of a similar size, and two near one.
        const uint32_t bits = i >> 16 == 0   ? random()
                              : i >> 16 == 1 ? (i + random() % 0x2000) ^ (random() & 0x8000)
                                             : 0x3000 + random() % 0x1800;
        others.push_back(float16_t::make_from_bits(bits & 0xffff));
    }
    Pointwise p;
    const Expr a = p.input(every), b = p.input(others);
    const Expr c = p.input(std::vector(others.rbegin(), others.rend()));
    ADD_CASE(p, a + b);
    ADD_CASE(p, a - b);
    ADD_CASE(p, a * b);
    ADD_CASE(p, a * b + c);
    ADD_CASE(p, (a + b) * c - a * a);
    ADD_CASE(p, cast<float>(a * b));
    ADD_CASE(p, cast<float>(a - b));
    ADD_CASE(p, cast<float>(cast<float16_t>(cast<float>(a) * 1.25F)));
    ADD_CASE(p, cast<float>(a / b));
    ADD_CASE(p, a / b / c);
    ADD_CASE(p, cast<float>(select(a < c, cast<float16_t>(cast<float>(b) * 1.25F), c)));
    ADD_CASE(p, abs(a) + c);
    p.expect_same_as_cpu(Device::Vulkan, {1, 8});
}

TEST(Float16Vulkan, ValuesSurviveArraysArgumentsAndAtomics) {
    const Buffer<> in = noise(Float(16), {80, 4});
    Param<float16_t> gain("gain", float16_t(0.75));
    const Var x("x"), y("y"), block("block"), thread("thread"), lane("lane");
    const auto build = [&](bool on_gpu) {
        const RDom r(0, 3);
        Func staged, total, f;
        staged(x, y) = in(x, y) * gain;
        total(x, y) = cast<float16_t>(0);
        // A CPU that has float16 arithmetic would fuse this.
        const Expr sum = total(x, y) + staged(x + r, y) * in(r, y);
        total(x, y) = on_gpu ? sum : strict_float(sum);
        f(x, y) = select(total(x, y) > in(x, y), -total(x, y), min(total(x, y), gain));
        if (on_gpu) {
            f.split(x, x, lane, 6).vectorize(lane).gpu_tile(x, block, thread, 4).gpu_blocks(y);
            total.compute_at(f, thread).vectorize(x).update().vectorize(x);
            staged.compute_at(f, block).gpu_threads(x);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {72, 4}));
    const auto histogram = [&](bool on_gpu) {
        const RDom r(0, 80);
        Func f;
        f(x) = cast<float16_t>(0);
        f(r % 5) += floor(in(r, 0) * 4);
        if (on_gpu) {
            f.gpu_tile(x, thread, 5).update().atomic().gpu_tile(r, RVar(), RVar(), 16);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(histogram, {5}));
}

/// For each `x`, and each 256 of the second operands, a hash of the results.
Buffer<> hash_of_all_pairs(Expr (*operation)(Expr, Expr), bool on_gpu) {
    const Var x("x"), y("y"), lane("lane"), thread("thread");
    const RDom r(0, 256);
    const auto half = [](const Expr &bits) { return reinterpret<float16_t>(cast<uint16_t>(bits)); };
    const auto number = [](const Expr &bits, int infinity) {
        const Expr word = cast<uint32_t>(bits);
        return select((word & (infinity | (infinity - 1))) > infinity, 1, word);
    };
    // Once as the bits that a store takes, and once as the operand of more arithmetic.
    const Expr result = operation(half(x), half(y * 256 + r));
    const Expr wide = reinterpret<uint32_t>(cast<float>(result));
    Func hash, f;
    hash(x, y) = cast<uint32_t>(0);
    hash(x, y) = hash(x, y) * 31 + number(reinterpret<uint16_t>(result), 0x7c00) +
                 number(wide ^ (wide >> 31 << 31), 0x7f800000) +
                 (wide >> 31) * cast<uint32_t>(!is_nan(result));
    f(x, y) = hash(x, y);
    f.split(x, x, lane, 8).vectorize(lane);
    hash.compute_at(f, on_gpu ? thread : x).vectorize(x).update().vectorize(x);
    if (on_gpu) {
        return run_on_device(f.gpu_tile(x, thread, 64).gpu_blocks(y), {0x10000, 256})[0];
    }
    return f.parallel(y).realize({0x10000, 256},
                                 get_host_target().with_feature(Target::StrictFloat))[0];
}

TEST(Float16VulkanWideTypesSlow, AllPairsHaveTheCpusSumAndProduct) {
    for (Expr (*operation)(Expr, Expr) : std::initializer_list<Expr (*)(Expr, Expr)>{
             Halide::operator+, Halide::operator*}) {
        EXPECT_TRUE(
            same_values(hash_of_all_pairs(operation, false), hash_of_all_pairs(operation, true)));
    }
}

std::vector<KernelVariant> variants_of_a_multiply_add(const Target &target,
                                                      const Options &options) {
    const ImageParam in(Float(16), 2);
    const Var x("x"), y("y"), lane("lane");
    Func f;
    f(x, y) = in(x, y) * in(x, y + 1) + in(x, y + 2);
    f.split(x, x, lane, 8, TailStrategy::RoundUp)
        .vectorize(lane)
        .gpu_tile(x, Var(), 8, TailStrategy::RoundUp);
    return compile_kernels(f, target, options).at(0).variants;
}

TEST(Float16, NativeVariantsComeFirstAndTheLastNeedsNothing) {
    const std::vector<KernelVariant> variants = variants_of_a_multiply_add(core_target(), {});
    ASSERT_EQ(variants.size(), 5);
    EXPECT_THAT(variants[0].features,
                testing::ElementsAre("shaderFloat16", "shaderDenormPreserveFloat16"));
    const SpirvText native(variants[0].spirv);
    EXPECT_EQ(native.count("OpFConvert"), 0);
    EXPECT_EQ(native.count("Fma"), 4);
    EXPECT_EQ(native.all("OpExecutionMode").size(), 4);
    EXPECT_THAT(SpirvText(variants.back().spirv).capabilities(), testing::ElementsAre("Shader"));
}

TEST(Float16, FastMathNeedsOnlyTheType) {
    Options options;
    options.fast_math = true;
    for (const KernelVariant &variant : variants_of_a_multiply_add(all_types_target(), options)) {
        EXPECT_THAT(variant.features, testing::Contains("shaderFloat16"));
        EXPECT_EQ(SpirvText(variant.spirv).count("NoContraction"), 0);
        EXPECT_EQ(SpirvText(variant.spirv).all("OpExecutionMode").size(), 1);
    }
    EXPECT_THAT(variants_of_a_multiply_add(core_target(), options).back().features,
                testing::IsEmpty());
}

TEST(Float16Vulkan, FastMathIsWithinOneRoundingOfEachStep) {
    const Buffer<> in = noise(Float(16), {64, 3});
    const Var x("x"), y("y");
    Func f, exact;
    f(x, y) = (in(x, 0) * in(x, 1) + in(x, 2)) / (abs(in(x, 0)) + cast<float16_t>(1));
    const auto wide = [&](int row) { return cast<float>(in(x, row)); };
    exact(x, y) = cast<float16_t>((wide(0) * wide(1) + wide(2)) / (abs(wide(0)) + 1));
    schedule_rows(f, x, y, 8);
    Options options;
    options.fast_math = true;
    EXPECT_TRUE(same_values(exact.realize({64, 1})[0],
                            run_on_device(f, {64, 1}, device_target(), options)[0], 0x1p-8));
}

}  // namespace
}  // namespace lanewise::test
