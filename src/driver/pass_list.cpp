#include "driver/pass_list.h"

#include "control/control_passes.h"
#include "driver/pass_runner.h"
#include "fixup/check_printable.h"
#include "fixup/compare_int64_unsigned.h"
#include "fixup/expand_ramps.h"
#include "fixup/strengthen_barriers.h"
#include "fixup/subtract_negative_multiples.h"
#include "ir/dead_lets.h"
#include "legalize/check_legal.h"
#include "legalize/legalize_vectors.h"
#include "lower/check_lowered.h"
#include "lower/check_supported.h"
#include "lower/lower_arithmetic.h"
#include "lower/lower_atomics.h"
#include "lower/remove_mutexes.h"
#include "memory/lower_memory.h"
#include "narrow/widen_narrow_types.h"
#include "offload/truncate_indices.h"
#include "offload/word_names.h"
#include "optimize/coalesce_wide_threads.h"
#include "optimize/compute_in_words.h"
#include "optimize/delay_stores.h"
#include "optimize/use_dot_products.h"
#include "portable/arguments_as_words.h"
#include "portable/atomics.h"
#include "portable/check_spelled.h"
#include "portable/fence_strict_floats.h"
#include "portable/missing_types.h"
#include "portable/remove_predicates.h"
#include "portable/report_failures.h"
#include "portable/retype_memory.h"
#include "portable/spell_operations.h"
#include "portable/spell_statements.h"
#include "portable/spell_vectors.h"
#include "portable/wrap_signed_overflow.h"
#include "spirv/validate.h"

namespace lanewise {
namespace {

/// `function` as a pass or a checker: it takes the kernel, and `arguments` follow.
template <typename Function, typename... Arguments>
auto with(Function function, Arguments &...arguments) {
    return [function, &arguments...](const auto &kernel) { return function(kernel, arguments...); };
}

std::vector<LaneGroups> lane_groups(const Stmt &kernel, const LaneLimits &limits) {
    std::vector<LaneGroups> vectors;
    for (const int lanes : vector_widths(kernel)) {
        vectors.push_back({lanes, {}});
        for (const LaneLimits::Group &group : limits.groups(lanes)) {
            vectors.back().groups.push_back(group.count);
        }
    }
    return vectors;
}

void finish_report(CompiledKernel &report, const Stmt &kernel, const LaneLimits &limits,
                   const PassRunner &runner) {
    report.variants.emplace_back().ir = runner.kernel();
    report.vectors = lane_groups(kernel, limits);
    runner.dump_summary(report);
}

}  // namespace

DeviceKernel run_vulkan_passes(CompiledKernel &report, const Stmt &kernel, const HostFacts &facts,
                               const Target &target) {
    DeviceKernel result;
    result.name = report.name;
    const LaneLimits limits = LaneLimits::up_to(4);

    PassRunner common(report.name, kernel);
    check_supported(kernel, "Vulkan", false);
    common.run("remove_mutexes", remove_mutexes);
    common.run("coalesce_wide_threads", coalesce_wide_threads);
    common.run("truncate_indices", truncate_indices);
    ControlPasses control(kernel, target, ControlFeatures::of(DeviceAPI::Vulkan));
    for (const ControlPasses::Pass &pass : control.list()) {
        common.run(pass.name, pass.run, pass.check);
    }
    result.status_words = control.checks().status_words();
    result.report = control.checks().report();
    report.exits = control.exits();

    common.run("bind_arguments", with(bind_arguments, result.arguments), check_closed);
    common.run("lower_atomics", with(lower_atomics, target), check_atomics_lowered);
    common.run("lower_arithmetic", with(lower_arithmetic, target), check_arithmetic_lowered);
    common.run("use_dot_products", with(use_dot_products, target));

    const ShaderInterface interface = shader_interface(common.kernel(), result.arguments);
    const std::vector<WordFacts> words = facts.of_words(result.arguments);
    WordNames names(result.arguments, facts.lets());
    for (const Assumptions &assumptions : plan_variants(common.kernel(), words)) {
        PassRunner variant = common.fork();
        AccessLog log(std::ref(names));
        const auto memory = [&](const Stmt &s) {
            return lower_memory(s, target, words, assumptions, &log);
        };
        variant.run("memory", memory, check_memory);
        variant.run("compute_in_words", compute_in_words);
        variant.run("narrow", widen_narrow_types, check_widened);
        variant.run("legalize", with(legalize_vectors, limits), with(check_legal, limits));

        variant.run("remove_dead_lets", remove_dead_lets);
        variant.run("delay_stores", delay_stores);
        variant.run("expand_ramps", expand_ramps);
        variant.run("subtract_negative_multiples", subtract_negative_multiples);
        variant.run("compare_int64_unsigned", compare_int64_unsigned);
        variant.run("strengthen_barriers", strengthen_barriers, check_printable);

        Shader shader =
            variant.emit(with(emit_spirv, interface, target), with(validate_spirv, target));
        result.add_variant({assumptions, variant.kernel(), shader});
        report.variants.resize(result.variants.size());
        report.variants.back() = {variant.kernel(), std::move(shader.spirv),
                                  names.describe(assumptions), log.take_accesses()};
    }
    report.vectors = lane_groups(kernel, limits);
    common.dump_summary(report);
    return result;
}

Stmt run_portable_passes(CompiledKernel &report, const For *kernel, const LaneLimits &limits,
                         const std::set<std::string> &race_free, const Target &target) {
    const ApiFeatures api = ApiFeatures::of(kernel->device_api);
    const auto is_native = [&](const Expr &e) { return api.is_native(e); };
    Bindings host;

    PassRunner runner(report.name, kernel);
    check_supported(kernel, api.name, api.has_textures);
    runner.run("coalesce_wide_threads", coalesce_wide_threads);
    ControlPasses control(kernel, target, ControlFeatures::of(kernel->device_api));
    for (const ControlPasses::Pass &pass : control.list()) {
        runner.run(pass.name, pass.run, pass.check);
    }

    runner.run("arguments_as_words", with(arguments_as_words, host));
    runner.run("retype_memory", with(retype_memory, api));
    runner.run("lower_atomics", with(lower_printable_atomics, api, target, race_free),
               check_atomics_lowered);
    const Stmt unlowered = runner.kernel();
    runner.run("lower_arithmetic", with(lower_arithmetic_except, target, is_native),
               with(refuse_absent_types, api, target));
    runner.run("fence_strict_floats", with(fence_strict_floats, host));
    runner.run("narrow", widen_narrow_types, check_widened);
    if (!api.wraps_signed_overflow) {
        runner.run("wrap_signed_overflow", with(wrap_signed_overflow, unlowered));
    }
    runner.run("spell_atomics", spell_atomics);
    runner.run("legalize", with(legalize_vectors, limits), with(check_legal, limits));

    runner.run("strengthen_barriers", strengthen_barriers);
    runner.run("remove_predicates", remove_predicates);
    runner.run("spell_operations", with(spell_operations, api));
    runner.run("spell_vectors", with(spell_vectors, api));
    runner.run("spell_statements", spell_statements, with(check_spelled, api, limits));
    report.exits = control.exits();
    finish_report(report, kernel, limits, runner);
    return report_failures(host.wrap(runner.kernel()), kernel->device_api, control.checks());
}

Stmt run_host_passes(CompiledKernel &report, const Stmt &kernel, const LaneLimits &limits) {
    PassRunner runner(report.name, kernel);
    runner.run("legalize", with(legalize_vectors, limits), with(check_legal, limits));
    finish_report(report, kernel, limits, runner);
    return runner.kernel();
}

}  // namespace lanewise
