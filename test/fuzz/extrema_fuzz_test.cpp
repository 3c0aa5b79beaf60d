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

Expr random_extrema(Choices &choices, int depth) {
    const Choices::Part part(choices);
    const auto leaf = [&] {
        return Variable::make(Int(32), choices.among({"a", "b", "c", "d", "p", "q", "r"}));
    };
    if (depth == 0 || choices.below(8) == 0) {
        return choices.one_in(4) ? Expr(choices.among({0, 1, -1, 7, -13, 255})) : leaf();
    }
    const Expr a = random_extrema(choices, depth - 1);
    if (choices.one_in(3)) {
        return choices.among<Expr>(
            {0 - a, 0 - a, cast<int>(abs(a)), ~a, a >> 1, cast<int>(cast<int8_t>(a)), a * leaf()});
    }
    const Expr b = random_extrema(choices, depth - 1);
    return choices.among<Expr>({min(a, b), max(a, b), min(a, b), max(a, b), select(a < b, a, b),
                                select(a < b, b, a), a + b, a - b});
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

std::optional<std::string> device_agrees_with_interpreter(Choices &choices) {
    constexpr int threads = 64, launches = 8;
    const Expr expression = random_extrema(choices, 4);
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
    const auto failure =
        find_failure(device_agrees_with_interpreter, Campaign{1, 10, 200}.or_from_environment());
    EXPECT_FALSE(failure) << failure.value_or("");
}

}  // namespace
}  // namespace lanewise::test
