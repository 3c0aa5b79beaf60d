#include "driver/compile_pipeline.h"

#include "device/lane_limits.h"
#include "device/profile.h"
#include "driver/backend.h"
#include "driver/device_limits.h"
#include "driver/kernel_report.h"
#include "driver/pass_lists.h"
#include "driver/prepare_kernel.h"
#include "ir/errors.h"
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
    std::map<DeviceAPI, std::unique_ptr<Backend>> backends;
    if (target.has_feature(Target::Metal)) {
        backends[DeviceAPI::Metal] = make_metal_backend(target);
    }
    if (target.has_feature(Target::Vulkan)) {
        backends[DeviceAPI::Vulkan] = make_vulkan_backend(target);
    }
    const auto compile = [&](const For *loop, HostFacts &facts) -> Stmt {
        CompiledKernel report = blank_report(loop);
        Stmt compiled;
        if (!runs_on_device(loop)) {
            compiled = legalize_host_loop(loop, LaneLimits::up_to(options.host_lane_limit), report);
        } else if (const auto device = DeviceProfile::of(loop->device_api, target, options)) {
            PassContext context(*device);
            context.schedule = schedule;
            context.host = &facts;
            if (device->is_printed_by_halide) {
                compiled = compile_for_printer(loop, context, report);
            } else if (backends.count(device->api) != 0) {
                compiled = backends[device->api]->compile(loop, facts, context, report);
            } else {
                refuse(func_of_kernel(loop),
                       "is being compiled for {}, but enable() was given the Target {}. Give both "
                       "the same Target.",
                       device->name, target.to_string());
            }
        } else {
            return loop;
        }
        if (options.on_kernel) {
            options.on_kernel(report);
        }
        return compiled;
    };
    Stmt result = rewrite_kernels_with_facts(pipeline, is_kernel, compile);
    for (const auto &[api, backend] : backends) {
        result = backend->finish(result);
    }
    return result;
}

}  // namespace lanewise
