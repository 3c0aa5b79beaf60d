#include "lower/pointwise.h"

#include <gtest/gtest.h>

#include <fmt/format.h>
#include <fmt/ostream.h>

#include <climits>
#include <cmath>
#include <random>

namespace lanewise::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// The errors of docs/operations.md, in ULP.
struct Function {
    const char *name;
    Expr (*apply)(Expr);
    long double (*exact)(long double);
    double float32_error, float64_error;
};

const Function functions[] = {
    {"sqrt", Halide::sqrt, sqrtl, 7, 1},    {"exp", Halide::exp, expl, 2, 2},
    {"log", Halide::log, logl, 2, 2},       {"sin", Halide::sin, sinl, 3, 3},
    {"cos", Halide::cos, cosl, 3, 3},       {"tan", Halide::tan, tanl, 7, 5},
    {"asin", Halide::asin, asinl, 7, 3},    {"acos", Halide::acos, acosl, 6, 2},
    {"atan", Halide::atan, atanl, 4, 3},    {"sinh", Halide::sinh, sinhl, 3, 3},
    {"cosh", Halide::cosh, coshl, 3, 3},    {"tanh", Halide::tanh, tanhl, 4, 2},
    {"asinh", Halide::asinh, asinhl, 5, 3}, {"acosh", Halide::acosh, acoshl, 9, 3},
    {"atanh", Halide::atanh, atanhl, 5, 3},
};

template <typename T>
std::vector<T> special_values() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values{Limits::quiet_NaN()};
    for (const T size : {T(0), T(0.5), T(1), T(2), T(2.5), T(3), T(0x1p24), T(0x1p60),
                         Limits::min(), Limits::max(), Limits::infinity()}) {
        values.insert(values.end(), {size, -size});
    }
    return values;
}

/// Vulkan lets a device do that to any type, unless it has the float control against it. We test
/// float32 as if every device did.
template <typename T>
bool flushes_subnormals() {
    if (sizeof(T) == 4) {
        return true;
    }
    static const bool flushes = [] {
        Pointwise p;
        ADD_CASE(p, p.input(std::vector{std::numeric_limits<T>::min()}) * Expr(T(0.25)));
        return p.run(Device::Vulkan, 1)(0, 0) == 0;
    }();
    return flushes;
}

/// Random values of either sign: moderate ones, ones of any size, and the hard ones near 1, near
/// multiples of a right angle, and where exp overflows. None is a subnormal that is flushed.
template <typename T>
std::vector<T> samples(int seed) {
    using Limits = std::numeric_limits<T>;
    std::mt19937_64 random(seed);
    const auto between = [&](double low, double high) {
        return low + (high - low) * std::ldexp(static_cast<double>(random() >> 11), -53);
    };
    const int lowest_exponent =
        flushes_subnormals<T>() ? Limits::min_exponent : Limits::min_exponent - 52;
    std::vector<T> values;
    for (int i = 1; i <= 8192; i++) {
        for (const double size :
             {between(0, 1), between(0, 4), between(0, 0.75 * Limits::max_exponent),
              std::exp2(between(lowest_exponent, Limits::max_exponent - 0.001)),
              std::exp2(between(-12, 24)), 1 + between(-1, 1) * std::exp2(between(-30, 0)),
              i * M_PI_2, std::floor(std::exp2(between(12, 24))) * M_PI_2}) {
            values.push_back(static_cast<T>(random() % 2 == 0 ? size : -size));
        }
    }
    // The float32 and the float64 that come closest to a multiple of a right angle.
    values.push_back(static_cast<T>(sizeof(T) == 4 ? 0x1.47d0fep34 : 0x1.6ac5b262ca1ffp849));
    return values;
}

/// How far `actual` is from `exact`, in ULP of T. A wrong NaN, infinity or sign of zero is
/// infinitely far. A subnormal may have been flushed.
template <typename T>
double ulps_off(uint64_t actual_bits, long double exact) {
    using Limits = std::numeric_limits<T>;
    const double actual = float_from_bits(type_of<T>(), actual_bits);
    if (std::isnan(exact) || std::isnan(actual)) {
        return std::isnan(exact) && std::isnan(actual) ? 0 : infinity;
    }
    if (std::signbit(actual) != std::signbit(exact)) {
        return infinity;
    }
    if (actual == static_cast<T>(exact) && (std::isinf(actual) || actual == 0)) {
        return 0;
    }
    if (flushes_subnormals<T>() && actual == 0 && std::abs(exact) < Limits::min()) {
        return 0;
    }
    const int exponent =
        std::max(exact == 0 ? INT_MIN : std::ilogb(exact), Limits::min_exponent - 1);
    const long double ulp = std::ldexp(1.0L, exponent - (Limits::digits - 1));
    // A result may overflow early, within its error: infinity counts as the next power of two.
    const long double value =
        std::isinf(actual) ? std::copysign(std::ldexp(1.0L, Limits::max_exponent), actual) : actual;
    return std::isinf(exact) ? infinity : static_cast<double>(std::abs(value - exact) / ulp);
}

/// Expects case `c` of `bits` to be within `allowed(i)` ULP of `exact(i)`.
template <typename T, typename Exact, typename Allowed>
void expect_within(const std::string &name, const Buffer<uint64_t> &bits, int c,
                   const std::vector<T> &x, const std::vector<T> &y, Exact exact, Allowed allowed) {
    double largest_share = 0;
    size_t worst = 0;
    for (size_t i = 0; i < x.size(); i++) {
        const double share = ulps_off<T>(bits(static_cast<int>(i), c), exact(i)) / allowed(i);
        if (share > largest_share) {
            largest_share = share;
            worst = i;
        }
    }
    const double error = largest_share * allowed(worst);
    testing::Test::RecordProperty(name, fmt::format("{:.2f} of {:.2f}", error, allowed(worst)));
    EXPECT_LE(largest_share, 1) << fmt::format(
        "{} is off by {} ULP at x = {:a}, y = {:a}: it gives {:a}, not {:a}", name, error, x[worst],
        y[worst], float_from_bits(type_of<T>(), bits(static_cast<int>(worst), c)),
        static_cast<double>(exact(worst)));
}

template <typename T>
void check_accuracy(Device device, int lanes) {
    constexpr bool is_double = sizeof(T) == 8;
    std::vector<T> x = samples<T>(1);
    std::vector<T> y = samples<T>(2);
    std::shuffle(y.begin(), y.end(), std::mt19937(3));
    for (const T first : special_values<T>()) {
        for (const T second : special_values<T>()) {
            x.push_back(first);
            y.push_back(second);
        }
    }
    std::vector<T> whole_y(y.size());
    std::transform(y.begin(), y.end(), whole_y.begin(), [](T v) { return std::trunc(v); });

    Pointwise p;
    const Expr a = p.input(x);
    const Expr b = p.input(y);
    for (const Function &function : functions) {
        p.add(function.name, function.apply(a));
    }
    ADD_CASE(p, atan2(a, b));
    ADD_CASE(p, pow(a, b));
    ADD_CASE(p, pow(a, p.input(whole_y)));
    const Buffer<uint64_t> bits = p.run(device, lanes);

    int c = 0;
    for (const Function &function : functions) {
        expect_within(
            function.name, bits, c++, x, y, [&](size_t i) { return function.exact(x[i]); },
            [&](size_t) { return is_double ? function.float64_error : function.float32_error; });
    }
    expect_within(
        "atan2", bits, c++, x, y, [&](size_t i) { return atan2l(x[i], y[i]); },
        [](size_t) { return is_double ? 3.0 : 6.0; });
    for (const std::vector<T> *power : {&y, &whole_y}) {
        const auto exact = [&](size_t i) {
            // The CPU's float32 pow gives zero for any power of zero but the zeroth.
            return !is_double && x[i] == 0 && (*power)[i] != 0 ? 0 : powl(x[i], (*power)[i]);
        };
        const auto allowed = [&](size_t i) {
            const auto growth = static_cast<double>(std::abs(logl(std::abs(exact(i)))));
            return 2 + (is_double ? 1.0 / 16 : 4) * (growth < 750 ? growth : 0);
        };
        expect_within(power == &y ? "pow" : "whole_pow", bits, c++, x, *power, exact, allowed);
    }
}

TEST(LowerFloatsVulkan, FunctionsKeepToTheirStatedErrors) {
    check_accuracy<float>(Device::Vulkan, 2);
}

TEST(LowerFloatsVulkanWideTypes, FunctionsKeepToTheirStatedErrors) {
    check_accuracy<double>(Device::Vulkan, 2);
}

// The lanes of one vector may need different paths, and the vector may span several groups.
TEST(LowerFloatsVulkan, LargeAndSmallAnglesShareAWideVector) {
    std::vector<float> x;
    x.reserve(Pointwise::granule);
    for (int i = 0; i < Pointwise::granule; i++) {
        x.push_back(static_cast<float>(i) * (i % 19 == 0 ? 1e20F : 0.3F));
    }
    Pointwise p;
    ADD_CASE(p, sin(p.input(x)));
    expect_within(
        "sin", p.run(Device::Vulkan, 12), 0, x, x, [&](size_t i) { return sinl(x[i]); },
        [](size_t) { return 3.0; });
}

TEST(LowerFloats, ErrorsHoldWhereQuotientsAndRootsAreTooHigh) {
    check_accuracy<float>(Device::SloppyHigh, 1);
}

TEST(LowerFloats, ErrorsHoldWhereQuotientsAndRootsAreTooLow) {
    check_accuracy<float>(Device::SloppyLow, 1);
}

/// One more than the whole part of `e`. The sum keeps Halide from folding the cast into the next.
Expr next_integer(const Expr &e) {
    return cast<int>(e) + 1;
}

void check_exact_results(Device device) {
    std::vector<float> multiples, factors, squares;
    for (int i = -100; i <= 100; i++) {
        for (int j = 1; j <= 100; j++) {
            multiples.push_back(static_cast<float>(i * j) * 1.25F);
            factors.push_back(static_cast<float>(j % 2 == 0 ? j : -j));
            squares.push_back(static_cast<float>((i + 40 * j) * (i + 40 * j)));
        }
    }
    std::mt19937 random(1);
    const auto any_value = [&] { return std::ldexp(1 + random() * 0x1p-32, random() % 60 - 30.0); };
    std::vector<float> numerators(multiples.size()), denominators(multiples.size());
    std::generate(numerators.begin(), numerators.end(), any_value);
    std::generate(denominators.begin(), denominators.end(), any_value);

    Pointwise p;
    const Expr multiple = p.input(multiples);
    const Expr factor = p.input(factors);
    const Expr numerator = p.input(numerators);
    const Expr denominator = p.input(denominators);
    ADD_CASE(p, next_integer(multiple / factor));
    ADD_CASE(p, next_integer(multiple % factor * 4));
    ADD_CASE(p, next_integer(multiple % -3.0F * 4));
    ADD_CASE(p, next_integer(lerp(multiple, factor, floor(factor / 8) / 16) * 64));
    ADD_CASE(p, round(lerp(0.0F, 255.0F, cast<uint8_t>(abs(factor)))));
    ADD_CASE(p, sqrt(p.input(squares)));
    ADD_CASE(p, sqrt(numerator));
    ADD_CASE(p, numerator / denominator);
    ADD_CASE(p, strict_float(denominator / numerator));
    p.expect_same_as_cpu(device, {4});
}

TEST(LowerFloatsVulkan, QuotientsAndRootsAreRoundedCorrectly) {
    for (const Device device :
         {Device::Vulkan, Device::SloppyHigh, Device::SloppyLow, Device::SloppyFused}) {
        check_exact_results(device);
    }
}

// The CPU is no reference here: its result depends on the instruction set.
TEST(LowerFloatsVulkan, ANegativeFloatWrapsOnItsWayToUnsigned) {
    Pointwise p;
    ADD_CASE(p, cast<uint32_t>(cast<int>(p.input(std::vector<float>{-125.5F, 7.9F}))));
    const Buffer<uint64_t> bits = p.run(Device::Vulkan, 2);
    EXPECT_EQ(bits(0, 0), 0xffffff83);
    EXPECT_EQ(bits(1, 0), 7);
}

template <typename T>
void check_exact_operations() {
    std::vector<T> values = special_values<T>();
    values.insert(values.end(), {T(1.5), T(-1.5), T(0.49999997), T(254.9), T(8388607.5), T(-40000),
                                 T(0x1p31), T(-0x1p31), T(0x1p32), T(3e9)});
    // Ties, near ties, and fractions on numbers too large for a float32 to have any.
    for (const double size : {0.5 - 0x1p-54, 0.5 + 0x1p-53, 3.5, 0x1p24 + 0.75, 0x1p33 + 1.5,
                              0x1p51 + 0.5, 0x1p52 - 0.5, 0x1p52 + 1}) {
        values.insert(values.end(), {T(size), T(-size)});
    }
    std::vector<T> x, y;
    for (const T first : values) {
        for (const T second : values) {
            x.push_back(first);
            y.push_back(second);
        }
    }
    Pointwise p;
    const Expr a = p.input(x);
    const Expr b = p.input(y);
    const Expr zero = make_zero(a.type());
    const Expr number = strict_float(select(is_nan(a), zero, a));
    ADD_CASE(p, is_nan(a));
    ADD_CASE(p, is_inf(a));
    ADD_CASE(p, is_finite(a));
    ADD_CASE(p, strict_float(a != b));
    ADD_CASE(p, strict_float(a == b));
    ADD_CASE(p, strict_float(a < b));
    ADD_CASE(p, strict_float(a >= b));
    ADD_CASE(p, strict_float(min(a, b)));
    ADD_CASE(p, strict_float(max(a, b)));
    // Vulkan leaves the sign of a zero result to the device.
    const auto unsigned_zero = [&](const Expr &e) {
        return strict_float(select(e == zero, zero, e));
    };
    ADD_CASE(p, unsigned_zero(abs(a)));
    ADD_CASE(p, unsigned_zero(round(a)));
    ADD_CASE(p, unsigned_zero(floor(a)));
    ADD_CASE(p, unsigned_zero(ceil(a)));
    ADD_CASE(p, unsigned_zero(trunc(a)));
    ADD_CASE(p, cast<int8_t>(clamp(number, -128, 127)));
    ADD_CASE(p, extract_bits<uint16_t>(number, a.type().bits() - 20));
    for (const Type to : {UInt(8), Int(8), UInt(16), Int(16), UInt(32), Int(32)}) {
        p.add(fmt::format("saturating cast to {}", fmt::streamed(to)), saturating_cast(to, number));
    }
    p.expect_same_as_cpu(Device::Vulkan, {1, 3});
}

TEST(LowerFloatsVulkan, ExactOperationsMatchTheCpu) {
    check_exact_operations<float>();
}

TEST(LowerFloatsVulkanWideTypes, ExactOperationsMatchTheCpu) {
    check_exact_operations<double>();
}

TEST(Float16Vulkan, FunctionsAreWithinOneUlpOfTheCpu) {
    std::vector<float16_t> values;
    for (int bits = 1; bits < 0x7c00; bits += 3) {
        values.push_back(float16_t::make_from_bits(bits | (bits % 2) << 15));
    }
    // The CPU's own float16 functions turn a NaN result into infinity, so it computes in float32.
    Pointwise p, reference;
    const Expr a = p.input(values);
    const Expr wide = cast<float>(reference.input(values));
    for (const Function &function : functions) {
        p.add(function.name, function.apply(a));
        reference.add(function.name, cast<float16_t>(function.apply(wide)));
    }
    ADD_CASE(p, atan2(a, floor(a)));
    ADD_CASE(reference, cast<float16_t>(atan2(wide, floor(wide))));
    ADD_CASE(p, pow(a, floor(a)));
    ADD_CASE(reference, cast<float16_t>(pow(wide, floor(wide))));
    const Buffer<uint64_t> expected = reference.run(Device::Cpu, 1);
    const Buffer<uint64_t> actual = p.run(Device::Vulkan, 1);
    int wrong = 0;
    expected.for_each_element([&](int i, int c) {
        const double want = float_from_bits(Float(16), expected(i, c));
        const double got = float_from_bits(Float(16), actual(i, c));
        const bool close = want == got || (std::isnan(want) && std::isnan(got)) ||
                           std::abs(int(actual(i, c)) - int(expected(i, c))) <= 1;
        if (!close && wrong++ < 5) {
            ADD_FAILURE() << fmt::format("case {} of {} gives {:#x}, not {:#x}", c,
                                         float(values[i % values.size()]), actual(i, c),
                                         expected(i, c));
        }
    });
}

// The bounds are those of "Precision of GLSL.std.450 Instructions" in the Vulkan specification.
TEST(LowerFloatsVulkan, FastMathKeepsToVulkansErrors) {
    std::vector<float> x, y;
    for (int i = 1; i <= 3000; i++) {
        x.push_back(static_cast<float>(i - 1500.5) / 500);
        y.push_back(static_cast<float>(i % 97 + 1) / 16);
    }
    Pointwise p;
    const Expr a = p.input(x), b = p.input(y);
    ADD_CASE(p, a / b);
    ADD_CASE(p, exp(a));
    ADD_CASE(p, sqrt(b));
    ADD_CASE(p, atan2(a, b));
    ADD_CASE(p, sin(a));
    ADD_CASE(p, log(b));
    ADD_CASE(p, tanh(a * 100));
    ADD_CASE(p, pow(a, floor(b)));
    ADD_CASE(p, atan2(floor(b / 16), floor(b / 8)));
    const Buffer<uint64_t> bits = p.run(Device::VulkanFast, 4);
    const auto ulps = [](double bound) { return [=](size_t) { return bound; }; };
    expect_within(
        "/", bits, 0, x, y, [&](size_t i) { return 1.0L * x[i] / y[i]; }, ulps(2.5));
    expect_within(
        "exp", bits, 1, x, y, [&](size_t i) { return expl(x[i]); },
        [&](size_t i) { return 3 + 2 * std::abs(x[i]); });
    expect_within(
        "sqrt", bits, 2, x, y, [&](size_t i) { return sqrtl(y[i]); }, ulps(4.5));
    expect_within(
        "atan2", bits, 3, x, y, [&](size_t i) { return atan2l(x[i], y[i]); }, ulps(4096));
    for (int i = 0; i < static_cast<int>(x.size()); i++) {
        const auto result = [&](int c) { return float_from_bits(Float(32), bits(i, c)); };
        ASSERT_NEAR(result(4), std::sin(x[i]), 0x1p-11);
        ASSERT_NEAR(result(5), std::log(y[i]), 0x1p-20);
        // Vulkan leaves these undefined, or lets them be NaN.
        ASSERT_NEAR(result(6), std::tanh(x[i] * 100), 1e-5);
        const double power = std::pow(x[i], std::floor(y[i]));
        ASSERT_NEAR(result(7), power, std::abs(power) * 1e-4);
        ASSERT_EQ(result(8), 0);
    }
}

}  // namespace
}  // namespace lanewise::test
