// Random vector IR must mean the same after a rewrite as before it, in the interpreter.
#include "driver/optional_features.h"
#include "driver/pass_lists.h"
#include "driver/pass_runner.h"
#include "fuzz/ir_to_cpp.h"
#include "fuzz/random_ir.h"
#include "interpreter/interpreter.h"
#include "ir/errors.h"
#include "legalize/legalize_vectors.h"
#include "legalize/verify_legal.h"
#include "spirv/emit_spirv.h"
#include "spirv/validate.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

struct Outcome {
    std::vector<uint8_t> out;
    std::vector<uint64_t> effects;
};

Outcome run(const Stmt &program, int x) {
    static const std::vector<uint32_t> noise = [] {
        std::vector<uint32_t> words(random_buffer_bytes / 4);
        std::generate(words.begin(), words.end(), std::mt19937(1));
        return words;
    }();
    Outcome outcome;
    Interpreter machine;
    machine.set("x", x)
        .set_buffer("in", noise)
        .set_buffer("out", std::vector(noise.rbegin(), noise.rend()));
    machine.arguments = {static_cast<uint32_t>(x)};
    machine.aliases["alias"] = "out";
    machine.on_extern = [&](const Call *call, const std::vector<Value> &args) {
        outcome.effects.push_back(args[0][0]);
        // An effect that loads can see, so that one moved across it shows.
        for (size_t i = 128; i < 1024; i += 3) {
            machine.buffers["out"][i]++;
        }
        Value result(call->type.element_of());
        const size_t count = outcome.effects.size();
        result.bits[0] = call->type.is_float() ? from_float(result.type, static_cast<double>(count))
                                               : wrap(result.type, count);
        return result;
    };
    machine.run(program);
    outcome.out = machine.buffers["out"];
    return outcome;
}

std::optional<std::string> compare(const Stmt &program, int x, const std::string &setting,
                                   const std::function<Stmt()> &rewrite) {
    const Outcome expected = run(program, x);
    std::string problem;
    try {
        const Outcome actual = run(rewrite(), x);
        if (actual.out == expected.out && actual.effects == expected.effects) {
            return std::nullopt;
        }
        problem = actual.out == expected.out ? "the calls differ" : "the results differ";
    } catch (const Fault &fault) {
        problem = fault.what();
    } catch (const Error &error) {
        problem = error.what();
    }
    return fmt::format("{}\nWith x = {} and {}, {}\n\n{}", program, x, setting, problem,
                       to_cpp(program));
}

using Legalizer = std::function<Stmt(const Stmt &, const LaneLimits &)>;

Property legalizer_keeps_meaning(const Legalizer &legalize) {
    return [=](Choices &choices) {
        const int limit = choices.among({4, 4, 4, 1, 2, 3, 16});
        const LaneLimits limits = limit == 16
                                      ? DeviceProfile::of(DeviceAPI::OpenCL, Target()).value().lanes
                                      : LaneLimits::up_to(limit);
        const int x = choices.below(64);
        const Stmt program = random_vector_program(choices, IrDialect::Anything);
        return compare(program, x, fmt::format("a limit of {} lanes", limit), [&] {
            Stmt legal = legalize(program, limits);
            verify_legal(legal, limits);
            return legal;
        });
    };
}

TEST(IrFuzz, LegalizingKeepsTheMeaning) {
    const auto failure = find_failure(legalizer_keeps_meaning(legalize_vectors),
                                      Campaign{1, 2000, 20000}.or_from_environment());
    EXPECT_FALSE(failure) << failure.value_or("");
}

/// The passes that follow the control passes, with their verifiers. The result must make a valid
/// module.
Stmt lower_for_vulkan(const Stmt &program, const DeviceProfile &device,
                      const Assumptions &assumptions) {
    PassContext context(device);
    context.argument_facts = {ArgumentFacts{}};
    context.assumptions = assumptions;

    // The program reads its one argument as a bound kernel does.
    PassList passes;
    std::copy_if(kernel_passes.begin(), kernel_passes.end(), std::back_inserter(passes),
                 [](const Pass &pass) { return std::string(pass.name) != "bind_arguments"; });
    PassRunner runner("fuzzed", For::make("f.s0.x.block_id_x", 0, 1, ForType::GPUBlock,
                                          Partition::Never, DeviceAPI::Vulkan, program));
    runner.run(passes, context);
    context.device = feature_levels(runner.kernel(), device).back();
    runner.run(feature_passes, context);
    runner.run(arithmetic_passes, context);
    runner.run(variant_passes, context);
    validate_spirv(emit_spirv(runner.kernel(), {{"in", "out"}, 1}, context.device).spirv,
                   context.device);
    return runner.kernel().as<For>()->body;
}

std::optional<std::string> vulkan_passes_keep_meaning(Choices &choices) {
    const Target target(choices.among(
        {"x86-64-linux-vulkan-vk_int64", "x86-64-linux-vulkan-vk_int8-vk_int16-vk_int64"}));
    const int x = choices.among({0, 16, 5, 2, 63, 36});
    const uint32_t modulus = choices.among({1, 16, 4, 2});
    const Assumptions assumptions{{0, modulus, x % modulus}};
    const Stmt program = random_vector_program(choices, IrDialect::Kernel);
    DeviceProfile device = vulkan_profile(target);
    device.has_fast_int16 = choices.below(3) == 1;
    device.has_subgroup_shuffles = choices.below(3) == 1;
    const std::string setting =
        fmt::format("{}, knowing x mod {}, 16-bit integers {} and shuffles {}", target.to_string(),
                    modulus, device.has_fast_int16, device.has_subgroup_shuffles);
    return compare(program, x, setting,
                   [&] { return lower_for_vulkan(program, device, assumptions); });
}

TEST(IrFuzz, LoweringForVulkanKeepsTheMeaning) {
    const auto failure =
        find_failure(vulkan_passes_keep_meaning, Campaign{1, 300, 5000}.or_from_environment());
    EXPECT_FALSE(failure) << failure.value_or("");
}

TEST(IrFuzz, APlantedBugIsFoundAndShrunk) {
    // Forgets the predicate of a store of three lanes.
    struct Bug : IRMutator {
        using IRMutator::visit;
        Stmt visit(const Store *op) override {
            return op->value.type().lanes() == 3
                       ? Store::make(op->name, op->value, op->index, {}, const_true(3), {})
                       : op;
        }
    };
    const Legalizer buggy = [](const Stmt &s, const LaneLimits &limits) {
        return Bug().mutate(legalize_vectors(s, limits));
    };
    const std::string report =
        find_failure(legalizer_keeps_meaning(buggy), {1, 3000, 3000}).value_or("");
    EXPECT_THAT(report, testing::HasSubstr("const Stmt program = "));
    EXPECT_LT(std::count(report.begin(), report.end(), '\n'), 30) << report;
}

}  // namespace
}  // namespace lanewise::test
