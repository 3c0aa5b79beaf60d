#include "driver/compile_pipeline.h"

#include "device/lane_limits.h"
#include "device/profile.h"
#include "driver/device_limits.h"
#include "driver/kernel_report.h"
#include "driver/metal_kernels.h"
#include "driver/pass_lists.h"
#include "driver/prepare_kernel.h"
#include "driver/vulkan_kernels.h"
#include "ir/kernel.h"
#include "legalize/legalize_vectors.h"
#include "legalize/verify_legal.h"
#include "offload/host_facts.h"
#include "printers/report_failures.h"

namespace lanewise {
namespace {

void finish_report(CompiledKernel &report, const PassRunner &runner) {
    report.variants.emplace_back().ir = runner.kernel();
    runner.dump_summary(report);
}

/// Prepares a kernel for one of Halide's own code generators, and gives it with the host code that
/// belongs around it.
Stmt compile_for_printer(const Stmt &kernel, PassContext context, CompiledKernel &report) {
    PassRunner runner(report.name, kernel);
    const CheckTable checks = prepare_kernel(runner, context, report);
    runner.run(printer_passes, context);
    note_needs(runner.kernel(), report);
    warn_if_no_gpu_runs(func_of_kernel(kernel), report);
    finish_report(report, runner);
    return report_failures(context.host_lets.wrap(runner.kernel()), context.device.api, checks);
}

Stmt legalize_host_loop(const Stmt &loop, const LaneLimits &limits, CompiledKernel &report) {
    PassRunner runner(report.name, loop);
    refuse_excessive_lanes(loop);
    runner.run(
        "legalize", [&](const Stmt &s) { return legalize_vectors(s, limits); },
        [&](const Stmt &s) { verify_legal(s, limits); });
    report.vectors = lane_groups(loop, limits);
    finish_report(report, runner);
    return runner.kernel();
}

}  // namespace

Stmt compile_pipeline(const Stmt &pipeline, const std::vector<Function> &outputs,
                      const Target &target, const Options &options,
                      const MatrixObstacles &obstacles) {
    ScheduleFacts schedule = ScheduleFacts::of(outputs);
    schedule.matrix_obstacles = obstacles;
    const auto is_kernel = [&](const For *loop) {
        return runs_on_device(loop) || (options.host_lane_limit > 0 && !has_device_loop(loop));
    };
    const auto compile_in_place = [&](const For *loop, HostFacts &facts) -> Stmt {
        CompiledKernel report = blank_report(loop);
        Stmt compiled;
        if (!runs_on_device(loop)) {
            compiled = legalize_host_loop(loop, LaneLimits::up_to(options.host_lane_limit), report);
        } else if (const std::optional<DeviceProfile> device =
                       DeviceProfile::of(loop->device_api, target, options);
                   device && device->is_printed_by_halide) {
            PassContext context(*device);
            context.schedule = schedule;
            context.host = &facts;
            compiled = compile_for_printer(loop, context, report);
        } else {
            return loop;
        }
        if (options.on_kernel) {
            options.on_kernel(report);
        }
        return compiled;
    };
    const Stmt rest = rewrite_kernels_with_facts(pipeline, is_kernel, compile_in_place);
    return offload_vulkan_kernels(offload_metal_kernels(rest, schedule, target, options), schedule,
                                  target, options);
}

}  // namespace lanewise
