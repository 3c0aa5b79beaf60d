#include "driver/portable_passes.h"

#include "control/control_passes.h"
#include "diagnose/check_supported.h"
#include "driver/kernel_report.h"
#include "driver/pass_runner.h"
#include "fixup/strengthen_barriers.h"
#include "ir/bindings.h"
#include "ir/kernel_size.h"
#include "legalize/check_legal.h"
#include "legalize/legalize_vectors.h"
#include "lower/check_lowered.h"
#include "lower/lower_arithmetic.h"
#include "lower/remove_mutexes.h"
#include "lower/remove_prefetches.h"
#include "narrow/widen_narrow_types.h"
#include "optimize/coalesce_wide_threads.h"
#include "optimize/loop_over_masked_lanes.h"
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

namespace lanewise {
namespace {

void finish_report(CompiledKernel &report, const Stmt &kernel, const LaneLimits &limits,
                   const PassRunner &runner) {
    report.variants.emplace_back().ir = runner.kernel();
    report.vectors = lane_groups(kernel, limits);
    runner.dump_summary(report);
}

}  // namespace

Stmt run_portable_passes(CompiledKernel &report, const For *kernel, const LaneLimits &limits,
                         const std::set<std::string> &race_free, const Target &target) {
    const ApiFeatures api = ApiFeatures::of(kernel->device_api);
    const auto is_native = [&](const Expr &e) { return api.is_native(e); };
    Bindings host;

    PassRunner runner(report.name, kernel);
    check_supported(kernel, api.name, api.has_textures);
    runner.run("remove_prefetches", remove_prefetches);
    runner.run("remove_mutexes", remove_mutexes);
    runner.run("coalesce_wide_threads", coalesce_wide_threads);
    ControlPasses control(runner.kernel(), target, ControlFeatures::of(kernel->device_api));
    for (const ControlPasses::Pass &pass : control.list()) {
        runner.run(pass.name, pass.run, pass.check);
    }

    runner.run("loop_over_masked_lanes", loop_over_masked_lanes, check_kernel_size);
    runner.run("arguments_as_words", with(arguments_as_words, host));
    runner.run("retype_memory", with(retype_memory, api));
    runner.run("lower_atomics", with(lower_printable_atomics, api, target, race_free),
               check_atomics_lowered);
    const Stmt unlowered = runner.kernel();
    runner.run("lower_arithmetic", with(lower_arithmetic_except, target, is_native),
               with(refuse_absent_types, api, target));
    check_kernel_size(runner.kernel());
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
    check_kernel_size(runner.kernel());
    report.exits = control.exits();
    finish_report(report, kernel, limits, runner);
    return report_failures(host.wrap(runner.kernel()), kernel->device_api, control.checks());
}

Stmt run_host_passes(CompiledKernel &report, const Stmt &kernel, const LaneLimits &limits) {
    PassRunner runner(report.name, kernel);
    refuse_excessive_lanes(kernel);
    runner.run("legalize", with(legalize_vectors, limits), with(check_legal, limits));
    finish_report(report, kernel, limits, runner);
    return runner.kernel();
}

}  // namespace lanewise
