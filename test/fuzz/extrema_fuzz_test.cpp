// Drivers fuse small patterns of integer minima, maxima and negations, and can get them wrong.
// Random pipelines seldom hold one. These expressions are dense with them.
#include "fuzz/fuzzer.h"
#include "interpreter/interpreter.h"
#include "support/pipelines.h"

#include <gtest/gtest.h>

namespace lanewise::test {
namespace {

// A driver treats an argument of the kernel differently from a value that each thread loads.
constexpr std::array loaded_names{"a", "b", "c", "d"};
constexpr std::array argument_names{"p", "q", "r"};

Expr random_leaf(Choices &choices) {
    return Variable::make(Int(32), choices.among({"a", "b", "c", "d", "p", "q", "r"}));
}

Expr random_unary(Choices &choices, const Expr &a) {
    return choices.among<Expr>({0 - a, 0 - a, cast<int>(abs(a)), ~a, a >> 1,
                                cast<int>(cast<int8_t>(a)), a * random_leaf(choices)});
}

Expr random_binary(Choices &choices, const Expr &a, const Expr &b) {
    return choices.among<Expr>({min(a, b), max(a, b), min(a, b), max(a, b), select(a < b, a, b),
                                select(a < b, b, a), a + b, a - b});
}

/// These let a driver know some bits of a value, or ignore some, which opens other rewrites.
Expr random_bit_operation(Choices &choices, const Expr &a, const Expr &b) {
    return choices.among<Expr>({a & 255, a | 1, a << 4, a >> 31, a / 7, a % 8, a & b, a ^ b, a / b,
                                select(random_leaf(choices) < 0, a, b)});
}

/// A driver builds these from 32-bit halves, and drops the upper half where it can.
Expr random_wide_operation(Choices &choices, const Expr &a, const Expr &b) {
    const Expr size = cast<int64_t>(abs(a)), small = cast<int64_t>(cast<uint64_t>(b) % 7) - 3;
    const Expr wide = choices.among<Expr>({a, size, 0 - a, a * 5'000'011, max(a, 0 - a)});
    return choices.among<Expr>({random_binary(choices, wide, b), max(max(wide, 0 - b), a),
                                min(min(0 - b, a), wide), wide >> small,
                                cast<int64_t>(cast<uint64_t>(wide) << small), wide / small,
                                wide % small, cast<int64_t>(abs(small)), max(small, 0 - small)});
}

Expr random_extrema(Choices &choices, int depth, bool is_mixed) {
    const Choices::Part part(choices);
    if (depth == 0 || choices.below(8) == 0) {
        return choices.one_in(4) ? Expr(choices.among({0, 1, -1, 7, -13, 255}))
                                 : random_leaf(choices);
    }
    const Expr a = random_extrema(choices, depth - 1, is_mixed);
    if (choices.one_in(3)) {
        return random_unary(choices, a);
    }
    const Expr b = random_extrema(choices, depth - 1, is_mixed);
    if (!is_mixed || !choices.one_in(2)) {
        return random_binary(choices, a, b);
    }
    if (choices.one_in(2)) {
        return random_bit_operation(choices, a, b);
    }
    if (device_target() != core_target() && choices.one_in(2)) {
        return cast<int>(random_wide_operation(choices, cast<int64_t>(a), cast<int64_t>(b)));
    }
    const Type type = choices.among({UInt(32), Int(16), UInt(16), Int(8), UInt(8)});
    return cast<int>(random_binary(choices, cast(type, a), cast(type, b)));
}

/// Puts the expression into the kernel after Halide's simplifier, which would rewrite it.
class InsertExpression : public IRMutator {
public:
    static constexpr const char *placeholder = "lanewise_test_expression";

    explicit InsertExpression(Expr expression) : expression_(std::move(expression)) {}

private:
    using IRMutator::visit;

    Expr visit(const Call *op) override {
        if (op->name != placeholder) {
            return IRMutator::visit(op);
        }
        std::map<std::string, Expr> values;
        auto value = op->args.begin();
        for (const char *name : loaded_names) {
            values[name] = *value++;
        }
        for (const char *name : argument_names) {
            values[name] = *value++;
        }
        return substitute(values, expression_);
    }

    Expr expression_;
};

std::optional<std::string> difference_from_interpreter(const Expr &expression) {
    constexpr int threads = 64, launches = 8;
    std::mt19937 random(1);
    const auto small_number = [&] { return static_cast<int>(random() % 61) - 30; };

    Buffer<int> loaded(threads, loaded_names.size());
    loaded.for_each_value([&](int &value) { value = small_number(); });
    loaded.set_host_dirty();
    std::array<Param<int>, argument_names.size()> arguments;
    const Var x("x"), thread("thread");
    Func f("f");
    f(x) = Call::make(Int(32), InsertExpression::placeholder,
                      {loaded(x, 0), loaded(x, 1), loaded(x, 2), loaded(x, 3), arguments[0],
                       arguments[1], arguments[2]},
                      Call::PureExtern);
    Pipeline pipeline(f.bound(x, 0, threads).gpu_tile(x, thread, threads));
    pipeline.add_custom_lowering_pass(new InsertExpression(expression));
    const Target target = device_target().with_feature(Target::NoBoundsQuery);
    enable(pipeline, target);

    Interpreter machine;
    for (int launch = 0; launch < launches; launch++) {
        for (size_t i = 0; i < arguments.size(); i++) {
            arguments[i].set(small_number());
            machine.set(argument_names[i], arguments[i].get());
        }
        const Buffer<int> actual = pipeline.realize({threads}, target);
        for (int t = 0; t < threads; t++) {
            for (size_t i = 0; i < loaded_names.size(); i++) {
                machine.set(loaded_names[i], loaded(t, i));
            }
            if (const int64_t right = machine.evaluate(expression).as_int(); right != actual(t)) {
                return fmt::format("{}\ngives {}, not {}, where {}", fmt::streamed(expression),
                                   actual(t), right, testing::PrintToString(machine.variables));
            }
        }
    }
    return std::nullopt;
}

TEST(VulkanFuzz, ExtremaGiveWhatTheInterpreterGives) {
    const auto property = [](Choices &choices) {
        return difference_from_interpreter(random_extrema(choices, 4, choices.one_in(2)));
    };
    const auto failure = find_failure(property, Campaign{1, 10, 200}.or_from_environment());
    EXPECT_FALSE(failure) << failure.value_or("");
}

TEST(VulkanSafeFormsWideTypes, ShiftsOfUint64BySignedAmounts) {
    const Buffer<> a = noise(UInt(64), {192}, 1), b = noise(UInt(64), {192}, 2);
    for (const int lanes : {1, 3, 7}) {
        const auto build = [&](bool on_gpu) {
            const Var x("x"), lane("lane"), thread("thread");
            const Expr by = cast<int64_t>(b(x) % 7) - 3;
            Func f("f");
            f(x) = (a(x) >> by) ^ (b(x) << by);
            return on_gpu ? f.split(x, x, lane, lanes).vectorize(lane).gpu_tile(x, thread, 8) : f;
        };
        EXPECT_TRUE(same_as_cpu(build, {192})) << lanes << " lanes";
    }
}

TEST(VulkanSafeForms, NegationInAMaximumOfWhichOnlyTheLowBitsAreUsed) {
    const Expr a = Variable::make(Int(32), "a"), r = Variable::make(Int(32), "r");
    for (const Expr &other : {max(0 - r, a), cast<int>(abs(a))}) {
        const Expr low_byte = cast<int>(cast<int8_t>(select(a < other, other, a)));
        EXPECT_EQ(difference_from_interpreter(a + low_byte), std::nullopt);
    }
}

}  // namespace
}  // namespace lanewise::test
