#include "driver/vulkan_passes.h"

#include "control/control_passes.h"
#include "diagnose/check_supported.h"
#include "driver/kernel_report.h"
#include "driver/pass_runner.h"
#include "fixup/check_printable.h"
#include "fixup/compare_int64_unsigned.h"
#include "fixup/expand_float64_rounding.h"
#include "fixup/expand_ramps.h"
#include "fixup/hide_int64_addends.h"
#include "fixup/hide_negations.h"
#include "fixup/strengthen_barriers.h"
#include "fixup/subtract_negative_multiples.h"
#include "ir/errors.h"
#include "ir/kernel.h"
#include "ir/kernel_size.h"
#include "ir/lane_limits.h"
#include "legalize/check_legal.h"
#include "legalize/legalize_vectors.h"
#include "lower/check_lowered.h"
#include "lower/lower_arithmetic.h"
#include "lower/lower_atomics.h"
#include "lower/remove_mutexes.h"
#include "lower/remove_prefetches.h"
#include "memory/lower_memory.h"
#include "narrow/widen_narrow_types.h"
#include "offload/host_facts.h"
#include "offload/offloader.h"
#include "offload/truncate_indices.h"
#include "offload/word_names.h"
#include "optimize/coalesce_wide_threads.h"
#include "optimize/compute_in_words.h"
#include "optimize/delay_stores.h"
#include "optimize/forward_stores.h"
#include "optimize/loop_over_masked_lanes.h"
#include "optimize/reuse_loads.h"
#include "optimize/use_dot_products.h"
#include "spirv/validate.h"

namespace lanewise {
namespace {

/// Takes a kernel from Halide's lowered IR to validated SPIR-V, and fills in its `report`.
DeviceKernel run_vulkan_passes(CompiledKernel &report, const Stmt &kernel, const HostFacts &facts,
                               const Target &target) {
    DeviceKernel result;
    result.name = report.name;
    const LaneLimits limits = LaneLimits::up_to(4);

    PassRunner common(report.name, kernel);
    check_supported(kernel, "Vulkan", false);
    common.run("remove_prefetches", remove_prefetches);
    common.run("remove_mutexes", remove_mutexes);
    common.run("coalesce_wide_threads", coalesce_wide_threads);
    common.run("truncate_indices", truncate_indices);
    ControlPasses control(common.kernel(), target, ControlFeatures::of(DeviceAPI::Vulkan));
    for (const ControlPasses::Pass &pass : control.list()) {
        common.run(pass.name, pass.run, pass.check);
    }
    result.status_words = control.checks().status_words();
    result.report = control.checks().report();
    report.exits = control.exits();

    common.run("loop_over_masked_lanes", loop_over_masked_lanes, check_kernel_size);
    common.run("bind_arguments", with(bind_arguments, result.arguments), check_closed);
    common.run("lower_atomics", with(lower_atomics, target), check_atomics_lowered);
    common.run("lower_arithmetic", with(lower_arithmetic, target), check_arithmetic_lowered);
    check_kernel_size(common.kernel());
    common.run("expand_float64_rounding", expand_float64_rounding, check_arithmetic_lowered);
    common.run("use_dot_products", with(use_dot_products, target));
    common.run("forward_stores", forward_stores);
    common.run("reuse_loads", reuse_loads);

    const ShaderInterface interface = shader_interface(common.kernel(), result.arguments);
    const std::vector<WordFacts> words = facts.of_words(result.arguments);
    WordNames names(result.arguments, facts.lets());
    const auto validate_if_new = [&](const std::vector<uint32_t> &spirv) {
        if (report.variants.empty() || report.variants.back().spirv != spirv) {
            validate_spirv(spirv, target);
        }
    };
    for (const Assumptions &assumptions : plan_variants(common.kernel(), words)) {
        PassRunner variant = common.fork();
        AccessLog log(std::ref(names));
        const auto memory = [&](const Stmt &s) {
            return lower_memory(s, target, words, assumptions, &log);
        };
        variant.run("memory", memory, check_memory);
        check_kernel_size(variant.kernel());
        variant.run("compute_in_words", compute_in_words);
        variant.run("narrow", widen_narrow_types, check_widened);
        variant.run("legalize", with(legalize_vectors, limits), with(check_legal, limits));

        check_kernel_size(variant.kernel());
        variant.run("delay_stores", delay_stores);
        variant.run("expand_ramps", expand_ramps);
        variant.run("subtract_negative_multiples", subtract_negative_multiples);
        variant.run("hide_negations", hide_negations);
        variant.run("hide_int64_addends", hide_int64_addends);
        variant.run("compare_int64_unsigned", compare_int64_unsigned);
        variant.run("strengthen_barriers", strengthen_barriers, check_printable);

        Shader shader = variant.emit(with(emit_spirv, interface, target), validate_if_new);
        result.add_variant({assumptions, variant.kernel(), shader});
        report.variants.resize(result.variants.size());
        report.variants.back() = {variant.kernel(), std::move(shader.spirv),
                                  names.describe(assumptions), log.take_accesses()};
    }
    report.vectors = lane_groups(kernel, limits);
    common.dump_summary(report);
    return result;
}

}  // namespace

Stmt offload_vulkan_kernels(const Stmt &pipeline, const Target &target, const Options &options) {
    Offloader offloader(target);
    const auto is_kernel = [](const For *loop) { return loop->device_api == DeviceAPI::Vulkan; };
    const auto offload = [&](const For *loop, const HostFacts &facts) {
        if (!target.has_feature(Target::Vulkan)) {
            user_error("Func \"{}\" is being compiled for Vulkan, but enable() was given the "
                       "Target {}. Give both the same Target.",
                       func_of_loop(loop->name), target.to_string());
        }
        CompiledKernel report = blank_report(loop);
        const DeviceKernel kernel = run_vulkan_passes(report, loop, facts, target);
        if (options.on_kernel) {
            options.on_kernel(report);
        }
        return offloader.launch(kernel);
    };
    const Stmt result = rewrite_kernels_with_facts(pipeline, is_kernel, offload);
    return target.has_feature(Target::Vulkan) ? offloader.finish(result) : result;
}

}  // namespace lanewise
