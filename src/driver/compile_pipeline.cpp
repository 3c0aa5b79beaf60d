#include "driver/compile_pipeline.h"

#include "driver/pass_list.h"
#include "ir/errors.h"
#include "ir/kernel.h"
#include "portable/atomics.h"

#include <cstdlib>

namespace lanewise {
namespace {

/// Halide's name for the stage that a loop belongs to: "f.update(0)" for "f.s1.x".
std::string stage_name(const For *loop) {
    const std::string func = func_of_loop(loop->name);
    const int stage = func == loop->name ? 0 : std::atoi(&loop->name[func.size() + 2]);
    return stage == 0 ? func : fmt::format("{}.update({})", func, stage - 1);
}

bool runs_on_device(const For *loop) {
    return loop->device_api != DeviceAPI::None && loop->device_api != DeviceAPI::Host;
}

bool has_device_loop(const For *loop) {
    bool found = false;
    rewrite_kernels(loop, runs_on_device, [&](const For *inner) {
        found = true;
        return inner;
    });
    return found;
}

CompiledKernel blank_report(const For *loop) {
    CompiledKernel report;
    report.name = stage_name(loop);
    report.device_api = runs_on_device(loop) ? loop->device_api : DeviceAPI::Host;
    return report;
}

class PipelineCompiler {
public:
    PipelineCompiler(const std::vector<Function> &outputs, const Target &target,
                     const Options &options)
        : race_free_(find_race_free_funcs(outputs)), target_(target), options_(options),
          offloader_(target) {}

    Stmt compile(const Stmt &pipeline) {
        const auto is_kernel = [&](const For *loop) {
            return runs_on_device(loop) || (options_.host_lane_limit > 0 && !has_device_loop(loop));
        };
        const auto rewrite = [&](const For *loop, const HostFacts &facts) {
            return loop->device_api == DeviceAPI::Vulkan ? offload(loop, facts) : legalize(loop);
        };
        const Stmt result = rewrite_kernels_with_facts(pipeline, is_kernel, rewrite);
        return target_.has_feature(Target::Vulkan) ? offloader_.finish(result) : result;
    }

private:
    Stmt offload(const For *loop, const HostFacts &facts) {
        if (!target_.has_feature(Target::Vulkan)) {
            user_error(
                "Func \"{}\" is being compiled for Vulkan, but enable() was given the Target "
                "{}. Give both the same Target.",
                func_of_loop(loop->name), target_.to_string());
        }
        CompiledKernel compiled = blank_report(loop);
        const DeviceKernel kernel = run_vulkan_passes(compiled, loop, facts, target_);
        report(compiled);
        return offloader_.launch(kernel);
    }

    Stmt legalize(const For *loop) {
        const std::optional<LaneLimits> limits = runs_on_device(loop)
                                                     ? LaneLimits::of(loop->device_api)
                                                     : LaneLimits::up_to(options_.host_lane_limit);
        if (!limits) {
            return loop;
        }
        CompiledKernel compiled = blank_report(loop);
        Stmt legal = runs_on_device(loop)
                         ? run_portable_passes(compiled, loop, *limits, race_free_, target_)
                         : run_host_passes(compiled, loop, *limits);
        report(compiled);
        return legal;
    }

    void report(const CompiledKernel &kernel) const {
        if (options_.on_kernel) {
            options_.on_kernel(kernel);
        }
    }

    std::set<std::string> race_free_;
    const Target &target_;
    const Options &options_;
    Offloader offloader_;
};

}  // namespace

Stmt compile_pipeline(const Stmt &pipeline, const std::vector<Function> &outputs,
                      const Target &target, const Options &options) {
    return PipelineCompiler(outputs, target, options).compile(pipeline);
}

}  // namespace lanewise
