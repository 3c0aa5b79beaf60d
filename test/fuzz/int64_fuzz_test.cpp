#include "fuzz/fuzzer.h"
#include "ir/errors.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

// A GPU builds 64-bit arithmetic from 32-bit halves, in many special cases. This looks for faults
// there: values are used several times, and are often small, which opens more of those cases.

/// A uint64 from two others.
Expr random_uint64(Choices &choices, const Expr &a, const Expr &b) {
    const auto number = [&](std::initializer_list<int64_t> options) {
        return make_const(UInt(64), choices.among(options));
    };
    const Expr divisor = number({7, 5, 1000, 8, 3, 0x1'0000'0007});
    const Expr small = choices.among<Expr>(
        {a % 7, a % 1000, a >> 40, a & 15, a % (b >> 60), a / 7 >> 8, (a - b) >> 2});
    const Expr offset = cast<int64_t>(small) + choices.among({-3, -500, 3, -1});
    const Expr other = cast<int64_t>(b % 4);
    const Expr bounded = clamp(offset, -20, 20);
    return cast<uint64_t>(choices.among<Expr>({a + number({3, -3, 1 << 20, int64_t{1} << 40}),
                                               a + b,
                                               a - b,
                                               a * b,
                                               a * divisor,
                                               a % divisor,
                                               a / divisor,
                                               a ^ b,
                                               min(a, b),
                                               offset,
                                               abs(offset),
                                               min(offset, other),
                                               max(offset, -other),
                                               offset % other,
                                               cast<int64_t>(a >> 1) / offset,
                                               select(offset < 0, a, cast<uint64_t>(offset)),
                                               b >> bounded,
                                               b << bounded,
                                               b >> (cast<int64_t>(a % 7) - 3),
                                               cast<int>(offset % 100)}));
}

std::optional<std::string> random_case(Choices &choices) {
    constexpr int width = 168;
    const int lanes = choices.among({1, 2, 3, 4, 7});
    const Var x("x"), lane("lane"), thread("thread");
    std::vector<Expr> values{noise(UInt(64), {width}, 1)(x), noise(UInt(64), {width}, 2)(x)};
    for (int steps = choices.between(1, 4); steps > 0; steps--) {
        const Choices::Part part(choices);
        const Expr a = choices.among(values), b = choices.among(values);
        values.push_back(random_uint64(choices, a, b));
    }
    const Tuple results(std::vector<Expr>(values.begin() + 2, values.end()));
    const auto build = [&](bool on_gpu) {
        Func f("f");
        f(x) = results;
        return on_gpu ? f.bound(x, 0, width)
                            .split(x, x, lane, lanes)
                            .vectorize(lane)
                            .gpu_tile(x, thread, 8)
                      : f;
    };
    const testing::AssertionResult same = same_as_cpu(build, {width});
    if (same) {
        return std::nullopt;
    }
    return fmt::format("At {} lanes, {}\n{}", lanes, fmt::join(results.as_vector(), "\n"),
                       same.message());
}

TEST(VulkanFuzzWideTypes, Int64ArithmeticGivesWhatTheCpuGives) {
    const auto failure = find_failure(random_case, Campaign{1, 5, 40}.or_from_environment());
    EXPECT_FALSE(failure) << failure.value_or("");
}

}  // namespace
}  // namespace lanewise::test
