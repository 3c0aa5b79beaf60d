#include "driver/vulkan_kernels.h"

#include "device/profile.h"
#include "driver/kernel_report.h"
#include "driver/pass_lists.h"
#include "driver/prepare_kernel.h"
#include "ir/errors.h"
#include "ir/kernel.h"
#include "offload/argument_names.h"
#include "offload/host_facts.h"
#include "offload/offloader.h"
#include "spirv/validate.h"

namespace lanewise {
namespace {

/// Takes a kernel from Halide's lowered IR to validated SPIR-V, and fills in its `report`.
DeviceKernel compile_for_vulkan(const Stmt &kernel, const HostFacts &facts, PassContext context,
                                CompiledKernel &report) {
    PassRunner common(report.name, kernel);
    const CheckTable checks = prepare_kernel(common, context, report);
    common.run(vulkan_kernel_passes, context);
    DeviceKernel result{report.name,           context.arguments, {},
                        checks.status_words(), checks.report(),   context.indices};

    const ShaderInterface interface = shader_interface(common.kernel(), result.arguments);
    const auto emit = [&](const Stmt &s) { return emit_spirv(s, interface, context.device); };
    const auto validate_if_new = [&](const std::vector<uint32_t> &spirv) {
        if (report.variants.empty() || report.variants.back().spirv != spirv) {
            validate_spirv(spirv, context.device);
        }
    };
    context.argument_facts = facts.of_words(result.arguments);
    ArgumentNames names(result.arguments, facts.lets());
    for (const Assumptions &assumptions : plan_variants(common.kernel(), context.argument_facts)) {
        AccessLog accesses(std::ref(names));
        context.assumptions = assumptions;
        context.accesses = &accesses;
        PassRunner variant = common.fork();
        variant.run(vulkan_variant_passes, context);
        Shader shader = variant.emit(emit, validate_if_new);

        result.add_variant({assumptions, variant.kernel(), shader});
        report.variants.resize(result.variants.size());
        report.variants.back() = {variant.kernel(), std::move(shader.spirv),
                                  names.describe(assumptions), accesses.take_accesses()};
    }
    report.vectors = lane_groups(kernel, context.device.lanes);
    common.dump_summary(report);
    return result;
}

}  // namespace

Stmt offload_vulkan_kernels(const Stmt &pipeline, const std::set<std::string> &race_free,
                            const Target &target, const Options &options) {
    PassContext context(DeviceProfile::of(DeviceAPI::Vulkan, target, options).value());
    context.race_free = race_free;
    Offloader offloader(target);
    const auto is_kernel = [](const For *loop) { return loop->device_api == DeviceAPI::Vulkan; };
    const auto offload = [&](const For *loop, const HostFacts &facts) {
        if (!target.has_feature(Target::Vulkan)) {
            refuse(func_of_kernel(loop),
                   "is being compiled for Vulkan, but enable() was given the Target {}. Give both "
                   "the same Target.",
                   target.to_string());
        }
        CompiledKernel report = blank_report(loop);
        const DeviceKernel kernel = compile_for_vulkan(loop, facts, context, report);
        if (options.on_kernel) {
            options.on_kernel(report);
        }
        return offloader.launch(kernel);
    };
    const Stmt result = rewrite_kernels_with_facts(pipeline, is_kernel, offload);
    return target.has_feature(Target::Vulkan) ? offloader.finish(result) : result;
}

}  // namespace lanewise
