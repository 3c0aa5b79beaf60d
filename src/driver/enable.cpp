#include "driver/enable.h"

#include "device/named_devices.h"
#include "diagnose/mend_schedule.h"
#include "diagnose/sink_thread_ids.h"
#include "driver/compile_pipeline.h"
#include "driver/jit.h"
#include "driver/pass_lists.h"
#include "ir/errors.h"

namespace lanewise {
namespace {

enum class Jit { Possible, Never };

/// A pass is not told whether its pipeline is for the JIT, whose runtime is slow to set up.
bool suits_jit(const Target &target) {
    const Target host = get_host_target();
    return !target.has_feature(Target::NoRuntime) &&
           (target.has_unknowns() || (target.os == host.os && target.arch == host.arch));
}

class LoweringPass : public IRMutator {
public:
    /// `earlier` has the user's passes that run before this one.
    LoweringPass(std::vector<Function> outputs, std::vector<IRMutator *> earlier,
                 const Target &target, const Options &options, Jit jit)
        : outputs_(std::move(outputs)), earlier_(std::move(earlier)), target_(target),
          options_(options), jit_(jit) {}

    void retire() { options_.reset(); }

    using IRMutator::mutate;
    Stmt mutate(const Stmt &pipeline) override {
        if (!options_) {
            return pipeline;
        }
        if (jit_ == Jit::Possible && target_.has_feature(Target::Vulkan) && suits_jit(target_)) {
            export_runtime_to_jit();
        }
        MatrixObstacles obstacles;
        const Stmt ready = sink_thread_ids(mended(pipeline, *options_, obstacles));
        return compile_pipeline(ready, outputs_, target_, *options_, obstacles);
    }

private:
    Stmt mended(const Stmt &pipeline, const Options &options, MatrixObstacles &obstacles) const {
        std::optional<Stmt> again = mend_schedule(pipeline, outputs_, target_, options, obstacles);
        if (!again) {
            return pipeline;
        }
        for (IRMutator *pass : earlier_) {
            again = pass->mutate(*again);
        }
        return *again;
    }

    std::vector<Function> outputs_;
    std::vector<IRMutator *> earlier_;
    Target target_;
    std::optional<Options> options_;
    Jit jit_;
};

std::vector<Function> outputs_of(const Func &func) {
    return {func.function()};
}

std::vector<Function> outputs_of(const Pipeline &pipeline) {
    std::vector<Function> outputs;
    for (const Func &func : pipeline.outputs()) {
        outputs.push_back(func.function());
    }
    return outputs;
}

template <typename Owner>
void install(Owner &owner, const Target &target, const Options &options, Jit jit) {
    if (!owner.defined()) {
        user_error("enable() was given an undefined Func or Pipeline. Define it first.");
    }
    if (options.host_lane_limit < 0) {
        user_error("Options::host_lane_limit is {}. Give a number of lanes, or 0 for no limit.",
                   options.host_lane_limit);
    }

    refuse_unknown_passes(options);
    find_named_device(options.device);
    // Halide can't remove one pass, and a Func drops its compiled code only when it gains one. So
    // each call adds a pass, and leaves the earlier ones with nothing to do.
    std::vector<IRMutator *> users_passes;
    for (const CustomLoweringPass &earlier : owner.custom_lowering_passes()) {
        if (auto *pass = dynamic_cast<LoweringPass *>(earlier.pass)) {
            pass->retire();
        } else {
            users_passes.push_back(earlier.pass);
        }
    }
    owner.add_custom_lowering_pass(
        new LoweringPass(outputs_of(owner), users_passes, target, options, jit));
}

}  // namespace

void enable(Pipeline &pipeline, const Target &target, const Options &options) {
    install(pipeline, target, options, Jit::Possible);
}

void enable(Func &func, const Target &target, const Options &options) {
    install(func, target, options, Jit::Possible);
}

void enable_ahead_of_time(Pipeline &pipeline, const Target &target, const Options &options) {
    install(pipeline, target, options, Jit::Never);
}

std::vector<CompiledKernel> inspect(Pipeline pipeline, const Target &target,
                                    const Options &options) {
    if (!pipeline.defined()) {
        user_error("inspect() was given an undefined Pipeline. Define it first.");
    }
    // Copies of a Pipeline share their passes, so this one starts again from the Funcs.
    Pipeline fresh(pipeline.outputs(), pipeline.requirements());
    for (const CustomLoweringPass &own : pipeline.custom_lowering_passes()) {
        if (!dynamic_cast<LoweringPass *>(own.pass)) {
            fresh.add_custom_lowering_pass(own.pass, nullptr);
        }
    }
    std::vector<CompiledKernel> kernels;
    Options collecting = options;
    collecting.on_kernel = [&](const CompiledKernel &kernel) {
        kernels.push_back(kernel);
        if (options.on_kernel) {
            options.on_kernel(kernel);
        }
    };
    enable_ahead_of_time(fresh, target, collecting);
    fresh.compile_to_module(fresh.infer_arguments(), "inspected", target);
    return kernels;
}

}  // namespace lanewise
