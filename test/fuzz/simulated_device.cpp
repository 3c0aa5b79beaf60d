#include "fuzz/simulated_device.h"

#include "control/strengthen_barriers.h"
#include "diagnose/mend_schedule.h"
#include "diagnose/sink_thread_ids.h"
#include "driver/optional_features.h"
#include "driver/pass_lists.h"
#include "driver/prepare_kernel.h"
#include "fuzz/interpreted_kernels.h"
#include "ir/kernel.h"
#include "matrices/tiles.h"

namespace lanewise::test {

SimulatedDevice::Kernel SimulatedDevice::compile(const Stmt &kernel, PassContext &context) const {
    PassRunner runner("simulated", kernel);
    CompiledKernel unread;
    prepare_kernel(runner, context, unread);
    // The interpreter gives a kernel its arguments by their names.
    PassList passes;
    std::copy_if(kernel_passes.begin(), kernel_passes.end(), std::back_inserter(passes),
                 [](const Pass &pass) { return std::string(pass.name) != "bind_arguments"; });
    runner.run(passes, context);

    for (const DeviceProfile &level : feature_levels(runner.kernel(), context.device)) {
        const MatrixTiles tiles =
            level.has_matrices ? MatrixTiles::find(runner.kernel()).value() : MatrixTiles{};
        const std::optional<runtime::SubgroupPlan> plan =
            level.least_subgroup_size == 0
                ? runtime::SubgroupPlan{subgroup_size, {}}
                : runtime::plan_subgroups({subgroup_size, 0, 0, 0, matrices},
                                          BlockShape(runner.kernel()).size().value(),
                                          level.least_subgroup_size, tiles);
        if (plan) {
            context.device = level;
            runner.run(feature_passes, context);
            return {context.host_lets.wrap(strengthen_barriers(runner.kernel())), *plan,
                    level.has_subgroups, level.has_matrices};
        }
    }
    throw std::logic_error("The last level needs nothing.");
}

Simulation simulate(const Func &output, const std::vector<int> &extents,
                    const SimulatedDevice &device) {
    const Target target = device_target();
    InterpretedKernels kernels(device, {output.function()});
    Pipeline pipeline(output);
    pipeline.add_custom_lowering_pass(new RewritePass([&](const Stmt &lowered) {
        MatrixObstacles unread;
        const Stmt mended =
            mend_schedule(lowered, {output.function()}, target, {}, unread).value_or(lowered);
        return kernels.replace_kernels(sink_thread_ids(mended));
    }));
    pipeline.set_jit_externs(InterpretedKernels::externs());
    enable(pipeline, target);
    const Realization results = pipeline.realize(extents, target);

    Simulation run{{},
                   kernels.fault(),
                   kernels.has_failed_check(),
                   kernels.used_subgroups(),
                   kernels.used_matrices()};
    for (size_t i = 0; i < results.size() && run.fault.empty() && !run.has_failed_check; i++) {
        run.results.push_back(results[i]);
    }
    return run;
}

testing::AssertionResult simulated_as_cpu(const PipelineBuilder &build,
                                          const std::vector<int> &extents,
                                          const SimulatedDevice &device, Simulation *run) try {
    const Realization expected = build(false).realize(extents, get_host_target());
    const Simulation actual = simulate(build(true), extents, device);
    if (run) {
        *run = actual;
    }
    if (actual.results.empty()) {
        return testing::AssertionFailure()
               << (actual.has_failed_check ? "a check failed" : actual.fault);
    }
    return same_values(expected[0], actual.results[0]);
} catch (const Error &error) {
    return testing::AssertionFailure() << error.what();
}

}  // namespace lanewise::test
