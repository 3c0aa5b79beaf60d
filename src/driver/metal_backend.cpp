#include "driver/backend.h"
#include "driver/kernel_report.h"
#include "driver/optional_features.h"
#include "driver/pass_lists.h"
#include "driver/prepare_kernel.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "lower/native_float16.h"
#include "metal/metal_offloader.h"
#include "offload/argument_names.h"
#include "printers/report_failures.h"

#include <algorithm>

namespace lanewise {
namespace {

/// Halide's runtime tells a pipeline nothing of the GPU, so the Target decides what a kernel may
/// count on, and there is one level of features.
DeviceProfile level_for(const Stmt &kernel, const DeviceProfile &device) {
    const int64_t threads = BlockShape(kernel).size().value_or(0);
    const std::vector<DeviceProfile> levels = feature_levels(kernel, device);
    DeviceProfile level =
        *std::find_if(levels.begin(), levels.end(), [&](const DeviceProfile &one) {
            return one.least_subgroup_size == 0 ||
                   (one.least_subgroup_size <= device.known_subgroup_size && threads > 0 &&
                    threads % device.known_subgroup_size == 0);
        });
    // Metal may flush subnormal halves, so only fast math can do with its own.
    const bool takes_halves = level.float_mode == FloatMode::Fast &&
                              computes_with_float16(kernel) &&
                              level.disabled_passes.count(native_float16_name) == 0;
    return takes_halves ? level.with_native_float16() : level;
}

MetalInterface interface_of(const KernelArguments &arguments, const CheckTable &checks) {
    MetalInterface interface { {}, arguments.shader_words() };
    for (const KernelArguments::BufferArgument &buffer : arguments.buffers) {
        interface.buffers.push_back(buffer.name);
    }
    if (checks.status_words() > 0) {
        interface.buffers.emplace_back(status_buffer);
    }
    return interface;
}

class MetalBackend : public Backend {
public:
    explicit MetalBackend(const Target &target) : offloader_(target) {}

    Stmt compile(const For *loop, HostFacts &facts, PassContext &context,
                 CompiledKernel &report) override;
    Stmt finish(const Stmt &pipeline) override { return offloader_.finish(pipeline); }

private:
    MetalOffloader offloader_;
};

Stmt MetalBackend::compile(const For *loop, HostFacts &facts, PassContext &context,
                           CompiledKernel &report) {
    PassRunner common(report.name, loop);
    const CheckTable checks = prepare_kernel(common, context, report);
    const HostFacts::Within added_lets(facts, context.host_lets);
    common.run(kernel_passes, context);
    // What a pipeline promises of a buffer on the host says nothing of a crop on this device.
    for (KernelArguments::BufferArgument &buffer : context.arguments.buffers) {
        buffer.is_aligned = false;
    }
    facts.note_allocated_buffers(context.arguments);
    context.argument_facts = facts.of_words(context.arguments);
    context.device = level_for(common.kernel(), context.device);
    common.run(feature_passes, context);
    common.run(arithmetic_passes, context);

    MetalKernel kernel{
        func_of_kernel(loop), context.arguments, interface_of(context.arguments, checks), {}};
    ArgumentNames names(kernel.arguments, facts.lets());
    for (const VariantPlan &plan :
         plan_variants(common.kernel(), context.device, context.argument_facts)) {
        // Such a variant reads past the end of a buffer.
        if (plan.has_subgroup_shuffles) {
            continue;
        }
        AccessLog accesses(std::ref(names));
        context.assumptions = plan.assumptions;
        const ScopedValue<AccessLog *> log(context.accesses, &accesses);
        PassRunner variant = common.fork(fmt::format("variant{}.", kernel.variants.size()));
        variant.run(variant_passes, context);
        const MetalFunction function = print_metal(variant.kernel(), kernel.interface);
        const std::string source = metal_library(
            function.definition(offloader_.function_name(kernel.func, kernel.variants.size())));
        variant.dump_metal(source);
        kernel.variants.push_back({plan.assumptions, variant.kernel(), function});

        KernelVariant &reported = report.variants.emplace_back();
        reported.ir = variant.kernel();
        reported.preconditions = names.describe(plan.assumptions);
        reported.accesses = accesses.take_accesses();
        reported.source = source;
        if (!function.version.empty()) {
            report.features = reported.features = {"Metal " + function.version};
        }
        note_needs(variant.kernel(), report);
    }
    common.dump_summary(report);
    return context.host_lets.wrap(
        report_failures(offloader_.launch(kernel), DeviceAPI::Metal, checks));
}

}  // namespace

std::unique_ptr<Backend> make_metal_backend(const Target &target) {
    return std::make_unique<MetalBackend>(target);
}

}  // namespace lanewise
