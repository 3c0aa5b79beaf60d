// Random pipelines with random schedules must give on the device what they give on the CPU.
#include "fuzz/images.h"
#include "fuzz/interpreted_kernels.h"
#include "fuzz/random_pipeline.h"
#include "ir/errors.h"
#include "ir/kernel.h"
#include "ir/statements.h"
#include "printers/api_pipeline.h"
#include "support/pipelines.h"
#include "support/validation.h"

#include <gmock/gmock.h>

#include <unistd.h>

#include <numeric>

namespace lanewise::test {
namespace {

/// campaign.py reads these lines. The last of a case is its verdict, or else where it crashed.
void announce(const Choices &choices, const char *state) {
    if (const std::optional<uint64_t> seed = choices.seed()) {
        fmt::print(stderr, "seed {}: {}\n", *seed, state);
    }
}

struct Attempt {
    std::string source;

    /// Whether Halide accepted the schedule and handed it to Lanewise.
    bool lowered = false;
    /// Whether Lanewise then lowered it again, to mend it.
    bool mended = false;
    bool widened = false;
    /// Whether Halide's simplifier has overflowed a constant, which Lanewise then has to refuse.
    bool has_overflow = false;

    /// Empty if it ran.
    std::string error;
    bool failed_running = false;

    /// With their surroundings, so that a stray store shows.
    std::vector<Buffer<>> results;
};

/// Halide folds a cast from a float through int64 to uint64 into one cast. For a negative value,
/// only its code without AVX-512 then still gives what the algorithm says.
Target reference_target() {
    Target target = get_host_target();
    for (const Target::Feature feature :
         {Target::AVX512, Target::AVX512_KNL, Target::AVX512_Skylake, Target::AVX512_Cannonlake,
          Target::AVX512_SapphireRapids, Target::AVX512_Zen4, Target::AVX512_Zen5,
          Target::AVX10_1}) {
        target.set_feature(feature, false);
    }
    target.processor_tune = Target::ProcessorGeneric;
    return target;
}

/// `before` rewrites what Lanewise is given. The images are small, so `widen` widens all that it
/// may.
Attempt attempt(Choices &choices, const Target &device, Form form, const Rewrite &before = {},
                bool widen = true) {
    Attempt result;
    // Bounds queries only lengthen the compile.
    const Target target =
        (form == Form::Device ? device : reference_target()).with_feature(Target::NoBoundsQuery);
    announce(choices, "in Halide");
    try {
        RandomPipeline random = random_algorithm(choices, device, form);
        random_schedule(choices, random, device, form);
        const Written<Func> &output = random.stages.back().func;
        result.source =
            fmt::format("{0}const Target target(\"{1}\");\n"
                        "Options options;\noptions.disabled_passes = {{\"weigh_widening\"}};\n"
                        "enable({2}, target, options);\n"
                        "{2}.realize(Realization(std::move(outputs)), target);\n",
                        random.script.text(), target.to_string(), output.text);
        Pipeline pipeline(output.value);
        if (form == Form::Device) {
            if (!get_env_variable("LANEWISE_FUZZ_PRINT").empty()) {
                fmt::print(stderr, "{}", result.source);
            }
            pipeline.add_custom_lowering_pass(new RewritePass([&](const Stmt &s) {
                result.mended = std::exchange(result.lowered, true);
                result.has_overflow |= any_expression(s, [](const Expr &e) {
                    return Call::as_intrinsic(e, {Call::signed_integer_overflow}) != nullptr;
                });
                announce(choices, "in Lanewise");
                return before ? before(s) : s;
            }));
            pipeline.set_jit_externs(InterpretedKernels::externs());
            Options options = always_widening();
            options.widen = widen;
            options.on_kernel = [&](const CompiledKernel &kernel) {
                result.widened |= kernel.widened_by > 1;
            };
            enable(pipeline, target, options);
        }
        Realization outputs{std::vector(random.outputs)};
        if (form != Form::Device || target.has_feature(Target::Vulkan)) {
            pipeline.realize(outputs, target);
        } else if (const CallResult call = ApiPipeline(pipeline, target).run(outputs, false);
                   call.code != 0) {
            result.error = "Error: " + call.message;
            result.failed_running = true;
            return result;
        }
        for (size_t i = 0; i < random.outputs.size(); i++) {
            Buffer<> &whole = random.surroundings[i];
            if (whole.has_device_allocation() && random.outputs[i].device_dirty()) {
                whole.set_device_dirty();
                whole.copy_to_host();
            }
            random.outputs[i].copy_to_host();
        }
        result.results = random.surroundings;
    } catch (const Error &error) {
        result.error = error.what();
        result.failed_running = dynamic_cast<const RuntimeError *>(&error) != nullptr;
    }
    return result;
}

/// Empty if there is none.
std::string difference(const Attempt &expected, const Attempt &actual) {
    for (size_t i = 0; i < actual.results.size(); i++) {
        if (const auto same = same_values(expected.results[i], actual.results[i]); !same) {
            return fmt::format("In output {}, {}", i, same.message());
        }
    }
    return actual.error;
}

/// Whether `error` refuses a schedule for a limit that the device or the documentation states.
bool is_over_a_limit(const std::string &error) {
    return testing::Value(
        error,
        testing::ContainsRegex(
            "maxCompute|maxStorageBufferRange|known only at run time|an integer product|operations "
            "once|65,535 turns|lanes, and the limit|needs a mutex|private memory|Metal has "
            "[0-9]|has no (64-bit )?atomics|"
            "is updated atomically|constant upper bound|has a dynamic size|API needs a "
            "limit|CL_INVALID_WORK_|exceeds "
            "the "
            "(maximum|limit)"));
}

Target choose_target(Choices &choices, DeviceAPI api) {
    if (api == DeviceAPI::Metal) {
        return Target(choices.among({"arm-64-osx-metal", "arm-64-ios-metal"}));
    }
    if (api != DeviceAPI::Vulkan) {
        return target_with(api);
    }
    Target narrow = core_target();
    narrow.set_features({Target::VulkanInt8, Target::VulkanInt16});
    const Target chosen = choices.among({core_target(), narrow, all_types_target()});
    return device_target() == core_target() ? core_target() : chosen;
}

/// An error's text, less the numbers that make names unique in the process.
std::string gist(std::string error) {
    const auto varies = [](unsigned char c) {
        return c == '$' || std::isdigit(c) || std::isspace(c);
    };
    error.erase(std::remove_if(error.begin(), error.end(), varies), error.end());
    return error;
}

enum Verdict { Same, SameWidened, Failed, Refused, WrongOnTheCpu, OverALimit };
constexpr std::array verdict_names{"same",
                                   "same with and without widening",
                                   "failed",
                                   "refused by Halide",
                                   "wrong on the CPU too",
                                   "over a limit"};

struct Judgement {
    Verdict verdict;
    std::string reason, source;
};

Judgement judge(Choices &choices, const Rewrite &before, DeviceAPI api = DeviceAPI::Vulkan) {
    const Target target = choose_target(choices, api);
    const ScopedValue<const halide_device_interface_t *> windows(
        window_interface, api == DeviceAPI::Metal ? stand_in_interface() : nullptr);
    // Interpreted kernels find their buffers through Lanewise's runtime.
    const bool can_interpret = api == DeviceAPI::Vulkan;
    const auto on_cpu = [&target, start = choices](Form form) {
        Choices again = start;
        return attempt(again, target, form);
    };
    const auto interpret = [&target, start = choices](InterpretedKernels &kernels) {
        Choices again = start;
        return attempt(again, target, Form::Device,
                       [&](const Stmt &s) { return kernels.replace_kernels(s); });
    };
    const auto without_kernels = [&target, start = choices] {
        Choices again = start;
        return attempt(again, target, Form::Device, [](const Stmt &s) {
            return rewrite_kernels(s, runs_on_device,
                                   [](const For *) { return Evaluate::make(0); });
        });
    };
    // It is no excuse, but it tells where to look.
    const auto halides_kernels = [&](const Attempt &expected) -> std::string {
        InterpretedKernels kernels;
        const Attempt interpreted = interpret(kernels);
        if (!kernels.understood() || !interpreted.error.empty()) {
            return "can't be interpreted: " + kernels.fault() + interpreted.error;
        }
        const std::string fault =
            kernels.fault().empty() ? difference(expected, interpreted) : kernels.fault();
        return fault.empty() ? "are right" : "are wrong: " + fault;
    };

    // Empty if the result is right without widening too, and if widening brings in no race.
    const auto fault_of_widening = [&, start = choices](const Attempt &expected) -> std::string {
        Choices again = start;
        const Attempt narrow = attempt(again, target, Form::Device, before, false);
        if (const std::string problem = difference(expected, narrow); !problem.empty()) {
            return "With widen=false: " + problem;
        }
        InterpretedKernels widened(InterpretedKernels::Widen::Yes);
        const std::string problem = difference(expected, interpret(widened));
        return (problem.empty() && widened.fault().empty()) ||
                       halides_kernels(expected) != "are right"
                   ? ""
                   : "In the interpreter, once widened: " + widened.fault() + problem;
    };

    const Attempt actual = attempt(choices, target, Form::Device, before);
    if (const std::string messages = take_validation_messages(); !messages.empty()) {
        return {Failed, messages, actual.source};
    }
    if (!actual.lowered) {
        return {Refused, actual.error, actual.source};
    }
    if (actual.error.find("Lanewise has a bug") != std::string::npos) {
        return {Failed, actual.error, actual.source};
    }
    if (is_over_a_limit(actual.error) ||
        (actual.has_overflow &&
         actual.error.find("constant that overflows") != std::string::npos)) {
        return {OverALimit, actual.error, actual.source};
    }
    const Attempt expected = on_cpu(Form::Reference);
    if (!expected.error.empty()) {
        return {Refused, expected.error, actual.source};
    }
    const std::string problem = difference(expected, actual);
    if (problem.empty()) {
        const std::string fault =
            actual.widened && can_interpret ? fault_of_widening(expected) : "";
        return {!fault.empty()                    ? Failed
                : actual.widened && can_interpret ? SameWidened
                                                  : Same,
                fault, actual.source};
    }

    // Halide is to blame only if it goes wrong without Lanewise.
    if (!actual.error.empty()) {
        InterpretedKernels kernels;
        const auto is_same_error = [&](const Attempt &other) {
            return !other.mended && gist(other.error) == gist(actual.error);
        };
        // An error in mending the schedule would come up on the way to the interpreter too.
        const bool is_halides =
            is_same_error(on_cpu(Form::Twin)) ||
            (actual.failed_running &&
             is_same_error(can_interpret ? interpret(kernels) : without_kernels()));
        return {is_halides ? Refused : Failed, problem, actual.source};
    }
    // Where the schedule changes the result on the CPU too, there is no right answer to give.
    if (const Attempt twin = on_cpu(Form::Twin);
        twin.error.empty() && !difference(expected, twin).empty()) {
        return {WrongOnTheCpu, problem, actual.source};
    }
    return {Failed,
            problem + (can_interpret ? "\nHalide's own kernels " + halides_kernels(expected) : ""),
            actual.source};
}

std::optional<std::string> report_of(const Judgement &judgement) {
    return judgement.verdict == Failed ? std::optional(judgement.source + judgement.reason)
                                       : std::nullopt;
}

/// Of the first `cases` seeds, Halide or a limit rules out those `excused`, and no other.
void fuzz_pipelines(DeviceAPI api, int cases, const std::vector<uint64_t> &excused) {
    constexpr unsigned seconds_to_a_hang = 300;
    const Campaign campaign = Campaign{1, cases, 60}.or_from_environment();
    std::vector<uint64_t> not_compared;
    const auto property = [&](Choices &choices) {
        alarm(seconds_to_a_hang);
        const Judgement judgement = judge(choices, {}, api);
        alarm(0);

        announce(choices, verdict_names[judgement.verdict]);
        if (choices.seed() && judgement.verdict != Same && judgement.verdict != SameWidened) {
            not_compared.push_back(*choices.seed());
            fmt::print(stderr, "{}\n{}\n", judgement.reason,
                       judgement.verdict == Failed ? "" : judgement.source);
        }
        return report_of(judgement);
    };
    const auto failure = find_failure(property, campaign);
    ASSERT_FALSE(failure) << failure.value_or("");
    if (get_env_variable("LANEWISE_FUZZ_SEED").empty() &&
        get_env_variable("LANEWISE_FUZZ_CASES").empty()) {
        EXPECT_EQ(not_compared, excused);
    }
}

TEST(VulkanFuzz, PipelinesGiveWhatTheCpuGives) {
    fuzz_pipelines(DeviceAPI::Vulkan, 14, {4, 13});
}

TEST(ApisFuzz, Metal) {
    fuzz_pipelines(DeviceAPI::Metal, 8, {});
}

TEST(ApisFuzz, OpenCL) {
    fuzz_pipelines(DeviceAPI::OpenCL, 3, {});
}

TEST(ApisFuzz, WebGPU) {
    fuzz_pipelines(DeviceAPI::WebGPU, 5, {1, 3, 4});
}

TEST(VulkanFuzz, APlantedBugIsFoundAndShrunk) {
    // Rotates the lanes of each store that needs more than one group.
    struct Bug : IRMutator {
        using IRMutator::visit;
        Stmt visit(const Store *op) override {
            const int lanes = op->value.type().lanes();
            if (lanes <= 4) {
                return op;
            }
            std::vector<int> order(lanes);
            std::iota(order.begin(), order.end(), 0);
            std::rotate(order.begin(), order.begin() + 1, order.end());
            return Store::make(op->name, Shuffle::make({op->value}, order), op->index, op->param,
                               op->predicate, op->alignment);
        }
    };
    std::vector<std::string> reports;
    const auto property = [&](Choices &choices) {
        auto report = report_of(judge(choices, [](const Stmt &s) { return Bug().mutate(s); }));
        if (report) {
            reports.push_back(*report);
        }
        return report;
    };
    const std::string report = find_failure(property, {1, 20, 8}).value_or("");
    ASSERT_THAT(report, testing::HasSubstr("values differ"));
    EXPECT_THAT(report, testing::HasSubstr(".vectorize("));
    EXPECT_LT(report.size(), reports.front().size()) << report;
}

}  // namespace
}  // namespace lanewise::test
