#include "interpreter/kernel_builder.h"
#include "support/pipelines.h"
#include "support/spirv_text.h"

#include <lanewise/passes.h>

#include <gmock/gmock.h>

#include <regex>
#include <thread>

namespace lanewise::test {
namespace {

using testing::HasSubstr;

const Var x("x"), y("y"), c("c"), xo("xo"), xi("xi"), lane("lane");

/// What a caller sees of a call.
struct Outcome {
    int code = 0;
    std::string message;

    bool operator==(const Outcome &other) const {
        return code == other.code && message == other.message;
    }
};

std::ostream &operator<<(std::ostream &stream, const Outcome &outcome) {
    return stream << outcome.code << ": " << outcome.message;
}

/// A pipeline of one int32 parameter, compiled once.
class Compiled {
public:
    using Builder = std::function<Func(const Expr &parameter, bool on_gpu)>;

    Compiled(const Builder &build, bool on_gpu, const Target &target = device_target()) {
        const Param<int> parameter("p");
        Pipeline pipeline(build(parameter, on_gpu));
        if (on_gpu) {
            enable(pipeline, target);
        }
        callable_ = pipeline.compile_to_callable({parameter}, on_gpu ? target : get_host_target());
    }

    Outcome operator()(int parameter, Buffer<int> output) const {
        struct Context : JITUserContext {
            std::string message;
        } context;
        context.handlers.custom_error = [](JITUserContext *self, const char *message) {
            static_cast<Context *>(self)->message += message;
        };
        const int code = callable_(static_cast<JITUserContext *>(&context), parameter, output);
        output.copy_to_host();
        // Halide numbers the Funcs of one name, so two builds of a pipeline differ in that.
        static const std::regex number(R"(\$\d+)");
        return {code, std::regex_replace(context.message, number, "")};
    }

private:
    Callable callable_;
};

/// Calls with each of `failing`, and with `passing` after each, on the CPU and on the device.
void expect_the_cpus_outcomes(const Compiled::Builder &build, const std::vector<int> &extents,
                              const std::vector<int> &failing, int passing) {
    const Compiled cpu(build, false);
    const Compiled gpu(build, true);
    Buffer<int> expected(extents);
    ASSERT_EQ(cpu(passing, expected), Outcome());
    for (const int parameter : failing) {
        const Outcome failure = cpu(parameter, Buffer<int>(extents));
        ASSERT_NE(failure.code, 0) << parameter;
        EXPECT_EQ(gpu(parameter, Buffer<int>(extents)), failure);

        Buffer<int> actual(extents);
        EXPECT_EQ(gpu(passing, actual), Outcome());
        EXPECT_TRUE(same_values(expected, actual));
    }
}

Func tile(Func f, bool on_gpu, int lanes = 1) {
    if (lanes > 1) {
        f.split(x, x, lane, lanes).vectorize(lane);
    }
    return on_gpu ? f.gpu_tile(x, xo, xi, 8) : f;
}

/// Computed on the host, since Halide never frees the device copy of a Buffer that it embeds.
Func random_table(int size) {
    Func table("table");
    table(x) = noise(Int(32), {size})(x);
    return table.compute_root();
}

/// Check number `n` fails at one `x`, which is `p - 100 * n`.
Func require_everywhere(const Expr &p, bool on_gpu, int lanes) {
    const auto check = [&](int n, const Expr &value) {
        return require(x + 100 * n != p, value, "check", n, "at", x, "of", p);
    };
    const Func table = random_table(64);
    const RDom r(0, 3);
    Func f("f");
    f(x) = check(0, x) + select(x % 2 == 0, check(1, x * 2), 7) +
           (table(clamp(check(2, x), 0, 63)) & 255) + check(3, check(4, x + 1)) +
           sum(check(5, x) * r);
    return tile(f, on_gpu, lanes);
}

TEST(VulkanChecks, ARequireInEachPosition) {
    for (const int lanes : {1, 8}) {
        expect_the_cpus_outcomes(
            [&](const Expr &p, bool on_gpu) { return require_everywhere(p, on_gpu, lanes); }, {64},
            {0, 63, 110, 111, 237, 305, 421, 562}, -1);
    }
}

TEST(VulkanChecks, RequiresThatAreDeeplyNestedOrUnrolled) {
    const auto build = [](const Expr &p, bool on_gpu) {
        Func g("g"), f("f");
        Expr value = x;
        for (int i = 0; i < 6; i++) {
            value = require(x + 100 * i != p, value + 1, i);
        }
        g(x) = value;
        f(x) = g(x);
        f.split(x, x, lane, 2).unroll(lane);
        return tile(f, on_gpu);
    };
    expect_the_cpus_outcomes(build, {64}, {3, 210, 563}, -1);
}

// Halide binds the calls in a widening expression to variables, and a message is an int32 call.
TEST(VulkanChecksWideTypes, AMessageThatIsBoundToAVariable) {
    const auto build = [](const Expr &p, bool on_gpu) {
        Func bytes("bytes"), f("f");
        bytes(x) = cast<uint8_t>(x * 3);
        bytes.compute_root();
        const Expr difference = cast<int64_t>(require(x < p, bytes(x))) - bytes(x / 2);
        f(x) = cast<int>(require(x < p, difference));
        return tile(f, on_gpu, 8);
    };
    const Compiled gpu(build, true);
    Buffer<int> output(64);
    EXPECT_THAT(gpu(63, output).message, HasSubstr("189"));
    ASSERT_EQ(gpu(64, output), Outcome());
    EXPECT_EQ(output(9), 27 - 12);
}

TEST(VulkanChecks, ARequireInAGuardedTail) {
    for (const TailStrategy tail : {TailStrategy::GuardWithIf, TailStrategy::Predicate}) {
        const auto build = [&](const Expr &p, bool on_gpu) {
            Func f("f");
            f(x) = require(x != p && x < 61, x * 2, "at", x);
            f.split(x, x, lane, 8, tail).vectorize(lane);
            return on_gpu ? f.gpu_tile(x, xo, xi, 4, TailStrategy::GuardWithIf) : f;
        };
        expect_the_cpus_outcomes(build, {61}, {3, 60}, -1);
    }
}

TEST(VulkanChecks, ARequireInALoopBound) {
    const auto build = [](const Expr &p, bool on_gpu) {
        const RDom r(0, require(p < 50, p, "is too many"));
        Func f("f");
        f(x) = sum(x * r);
        return tile(f, on_gpu);
    };
    expect_the_cpus_outcomes(build, {16}, {1000}, 5);
}

Compiled::Builder show(const std::function<std::vector<Expr>(const Expr &)> &values, int lanes) {
    return [=](const Expr &p, bool on_gpu) {
        std::vector<Expr> args = values(x - 40);
        args.insert(args.begin(), x);
        Func f("f");
        f(x) = require(x != p, args);
        return tile(f, on_gpu, lanes);
    };
}

TEST(VulkanChecks, AMessageShowsValuesOfEveryCoreType) {
    const auto values = [](const Expr &e) {
        return std::vector<Expr>{e < 0,
                                 cast<int8_t>(e * 3),
                                 cast<uint8_t>(e),
                                 cast<int16_t>(e * 999),
                                 cast<uint16_t>(e),
                                 cast<uint32_t>(e),
                                 cast<float>(e) / 8,
                                 Expr("100% {text}")};
    };
    expect_the_cpus_outcomes(show(values, 1), {64}, {3, 45}, -1);
    expect_the_cpus_outcomes(show(values, 4), {64}, {3, 45}, -1);
}

TEST(VulkanWideTypesChecks, AMessageShowsValuesOfEveryOtherType) {
    const auto values = [](const Expr &e) {
        return std::vector<Expr>{cast<int64_t>(e) * 0x7654321 * 1000, cast<uint64_t>(e),
                                 cast<double>(e) / 8, cast<float16_t>(e)};
    };
    expect_the_cpus_outcomes(show(values, 1), {64}, {3, 45}, -1);
    expect_the_cpus_outcomes(show(values, 8), {64}, {3, 45}, -1);
}

/// A checked index goes through shared memory to a neighbour, which looks it up.
Func staged_lookup(const Expr &p, bool on_gpu) {
    const Func table = random_table(16);
    Func index("index"), f("f");
    index(x) = require(x != p, x % 16, "at", x);
    f(x) = table(unsafe_promise_clamped(index(x), 0, 15)) ^
           table(unsafe_promise_clamped(index(x + 1), 0, 15));
    index.compute_root();
    if (on_gpu) {
        f.gpu_tile(x, xo, xi, 8);
        index.compute_at(f, xo).gpu_threads(x);
    }
    return f;
}

TEST(VulkanChecks, ACheckBeforeABarrier) {
    expect_the_cpus_outcomes(staged_lookup, {64}, {0, 8, 13, 64}, -1);
}

TEST(VulkanChecks, ACheckInALoopOfBarriers) {
    const auto build = [](const Expr &p, bool on_gpu) {
        const RDom r(0, 4);
        Func g("g"), f("f");
        g(x, y) = require(x + 100 * y != p, x * y, "at", x, y);
        f(x) += g(x, r) + g(x + 1, r);
        g.compute_root();
        if (on_gpu) {
            f.gpu_tile(x, xo, xi, 8).update().split(x, xo, xi, 8).reorder(xi, r, xo);
            f.update().gpu_blocks(xo).gpu_threads(xi);
            g.compute_at(f, r).gpu_threads(x);
        }
        return f;
    };
    expect_the_cpus_outcomes(build, {32}, {5, 216, 332}, -1);
}

TEST(VulkanChecks, ACheckInAnAtomicUpdate) {
    const auto build = [](const Expr &p, bool on_gpu) {
        const RDom r(0, 64);
        Func f("f");
        f(x) = 0;
        f(r % 4) += require(r != p, r);
        if (on_gpu) {
            const RVar block, thread;
            f.update().atomic().gpu_tile(r, block, thread, 8);
        }
        return tile(f, on_gpu);
    };
    expect_the_cpus_outcomes(build, {8}, {17}, -1);
}

/// Each `x` needs `p` values of g, and `constrain` makes Halide check that in the kernel.
Compiled::Builder
constrained(const std::function<void(Func g, Func f, RDom r, Expr p)> &constrain) {
    return [=](const Expr &p, bool on_gpu) {
        const RDom r(0, p, "r");
        Func g("g"), f("f");
        g(c, x) = x * c;
        f(x) += g(r, x) + g(2 * r, x);
        f.update().split(x, xo, xi, 8);
        if (on_gpu) {
            tile(f, true).update().gpu_blocks(xo).gpu_threads(xi);
        }
        constrain(g, f, r, p);
        return f;
    };
}

TEST(VulkanChecks, Bound) {
    const auto constrain = [](Func g, const Func &f, const RDom &, const Expr &) {
        g.compute_at(f, xi).bound(c, 0, 5);
    };
    expect_the_cpus_outcomes(constrained(constrain), {16}, {4}, 3);
}

TEST(VulkanChecks, BoundStorage) {
    const auto constrain = [](Func g, const Func &f, const RDom &, const Expr &) {
        g.compute_at(f, xi).bound_storage(c, 5);
    };
    expect_the_cpus_outcomes(constrained(constrain), {16}, {4}, 3);
}

TEST(VulkanChecks, FoldStorage) {
    const auto constrain = [](Func g, const Func &f, const RDom &r, const Expr &) {
        g.store_at(f, xi).compute_at(f, r).fold_storage(c, 4);
    };
    expect_the_cpus_outcomes(constrained(constrain), {16}, {9}, 3);
}

TEST(VulkanChecks, SpecializeFail) {
    const auto constrain = [](Func g, const Func &f, const RDom &, const Expr &p) {
        g.compute_at(f, xi).bound_storage(c, 64).specialize(p < 4);
        g.specialize_fail("too many");
    };
    expect_the_cpus_outcomes(constrained(constrain), {16}, {4}, 3);
}

TEST(VulkanChecks, OfManyFailuresOneIsReportedWithItsOwnValues) {
    Func f("f");
    f(x) = require(x < 100, x, x * 3, x + 7);
    const std::string message =
        error_of<RuntimeError>([&] { run_on_device(tile(f, true, 2), {4096}); });
    std::istringstream values(message.substr(message.find(") ") + 1));
    int at = 0, tripled = 0, moved = 0;
    ASSERT_TRUE(values >> at >> tripled >> moved) << message;
    EXPECT_GE(at, 100);
    EXPECT_EQ(tripled, at * 3);
    EXPECT_EQ(moved, at + 7);
}

TEST(VulkanChecks, LaterKernelsDontRun) {
    const auto build = [](const Expr &p, bool) {
        Func g("g"), f("f");
        g(x) = require(x != p, x);
        f(x) = g(x) + p;
        tile(g.compute_root(), true);
        return tile(f, true);
    };
    const Compiled gpu(build, true);
    Buffer<int> output(16);
    ASSERT_EQ(gpu(-1, output), Outcome());
    EXPECT_EQ(gpu(3, output).code, halide_error_code_requirement_failed);
    output.set_device_dirty();
    output.copy_to_host();
    output.for_each_element([&](int i) { EXPECT_EQ(output(i), i - 1); });
}

TEST(VulkanChecks, ConcurrentCallsSeeOnlyTheirOwnFailures) {
    const Compiled cpu(staged_lookup, false);
    const Compiled gpu(staged_lookup, true);
    std::vector<std::thread> callers;
    for (const int parameter : {-1, 5, -2, 42}) {
        callers.emplace_back([&, parameter] {
            const Outcome expected = cpu(parameter, Buffer<int>(64));
            for (int i = 0; i < 20; i++) {
                EXPECT_EQ(gpu(parameter, Buffer<int>(64)), expected);
            }
        });
    }
    for (std::thread &caller : callers) {
        caller.join();
    }
}

TEST(VulkanChecks, MostOfAWorkgroupIsOutOfRange) {
    const auto build = [](bool on_gpu) {
        const Buffer<int> in = noise(Int(32), {33, 5});
        const RDom inner(0, 8), outer(0, 4);
        Func part("part"), f("f");
        part(x, y) += in(4 * inner + x, y) & 0xffff;
        f(y) = sum(part(outer, y));
        if (on_gpu) {
            f.gpu_tile(y, xo, xi, 4, TailStrategy::GuardWithIf);
            part.compute_at(f, xo).gpu_threads(y, x).update().gpu_threads(y, x);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {5}));
}

/// Edits each thread's code before Lanewise sees it.
class ThreadEditor : public IRMutator {
public:
    explicit ThreadEditor(std::function<Stmt(const Expr &, const Stmt &)> edit)
        : edit_(std::move(edit)) {}

private:
    using IRMutator::visit;
    Stmt visit(const For *op) override {
        if (op->for_type != ForType::GPUThread) {
            return IRMutator::visit(op);
        }
        return For::make(op->name, op->min, op->extent, op->for_type, op->partition_policy,
                         op->device_api, edit_(Variable::make(Int(32), op->name), op->body));
    }

    std::function<Stmt(const Expr &, const Stmt &)> edit_;
};

TEST(VulkanChecks, AnExitAndALoopOfBarriersThatEachThreadRunsAsOftenAsItsId) {
    Func f("f");
    f(x) = undef<int>();
    f(x) += 1;
    f.update().gpu_tile(x, xo, xi, 8);
    f.add_custom_lowering_pass(new ThreadEditor([](const Expr &thread, const Stmt &body) {
        const Stmt loop = For::make("again", 0, thread, ForType::Serial, Partition::Never,
                                    DeviceAPI::None, Block::make(body, barrier()));
        return Block::make(IfThenElse::make(thread == 5, exit_thread()), loop);
    }));
    enable(f, device_target());
    Buffer<int> counts(8);
    counts.fill(0);
    counts.set_host_dirty();
    f.realize(counts, device_target());
    counts.copy_to_host();
    EXPECT_THAT(std::vector<int>(counts.begin(), counts.end()),
                testing::ElementsAre(0, 1, 2, 3, 4, 0, 6, 7));
}

std::vector<uint32_t> spirv_of(const Func &f, const Target &target = core_target()) {
    return compile_kernels(f, target, never_widening()).at(0).variants.back().spirv;
}

TEST(Checks, WithNoBarrierToStrandACheckIsAPlainReturn) {
    Func f("f");
    f(x) = require(x != Param<int>("p"), x);
    const SpirvText text(spirv_of(tile(f, true)));
    const SpirvText unchecked(spirv_of(f, core_target().with_feature(Target::NoAsserts)));
    EXPECT_GT(text.count("OpReturn"), unchecked.count("OpReturn"));
    EXPECT_EQ(text.count("OpControlBarrier") + text.count("Workgroup") + text.count("Function"), 0);
}

TEST(Checks, WithoutChecksThereIsNoStatusAndNoWait) {
    const auto build = [](bool checked) {
        Func f("f");
        f(x) = checked ? require(x != Param<int>("p"), x) : x;
        return tile(f, true);
    };
    const auto host_code = [&](bool checked, const Target &target) {
        Func f = build(checked);
        enable(f, target);
        std::ostringstream text;
        text << f.compile_to_module(f.infer_arguments(), "f", target);
        return text.str();
    };
    const Target unchecked = core_target().with_feature(Target::NoAsserts);
    EXPECT_EQ(spirv_of(build(true), unchecked), spirv_of(build(false), unchecked));
    EXPECT_THAT(host_code(true, core_target()), HasSubstr("lanewise.status"));
    EXPECT_THAT(host_code(false, core_target()), testing::Not(HasSubstr("lanewise.status")));
    EXPECT_THAT(host_code(true, unchecked), testing::Not(HasSubstr("lanewise.status")));
}

TEST(Checks, TracingIsRefusedByName) {
    Func g("noisy"), f("f");
    g(x) = x;
    f(x) = g(x) + 1;
    g.compute_at(f, xi).trace_stores();
    EXPECT_THAT(error_of([&] { compile_kernels(tile(f, true)); }),
                testing::ContainsRegex("Func \"noisy[^ ]*\" is traced"));
}

}  // namespace
}  // namespace lanewise::test
