#include "driver/compile_pipeline.h"

#include "driver/kernel_report.h"
#include "driver/portable_passes.h"
#include "driver/vulkan_passes.h"
#include "ir/kernel.h"
#include "ir/lane_limits.h"
#include "portable/atomics.h"

namespace lanewise {

Stmt compile_pipeline(const Stmt &pipeline, const std::vector<Function> &outputs,
                      const Target &target, const Options &options) {
    const auto is_kernel = [&](const For *loop) {
        return runs_on_device(loop) || (options.host_lane_limit > 0 && !has_device_loop(loop));
    };
    const std::set<std::string> race_free = find_race_free_funcs(outputs);
    const auto legalize = [&](const For *loop) -> Stmt {
        const std::optional<LaneLimits> limits = runs_on_device(loop)
                                                     ? LaneLimits::of(loop->device_api)
                                                     : LaneLimits::up_to(options.host_lane_limit);
        if (!limits || loop->device_api == DeviceAPI::Vulkan) {
            return loop;
        }
        CompiledKernel report = blank_report(loop);
        Stmt legal = runs_on_device(loop)
                         ? run_portable_passes(report, loop, *limits, race_free, target)
                         : run_host_passes(report, loop, *limits);
        if (options.on_kernel) {
            options.on_kernel(report);
        }
        return legal;
    };
    return offload_vulkan_kernels(rewrite_kernels(pipeline, is_kernel, legalize), target, options);
}

}  // namespace lanewise
