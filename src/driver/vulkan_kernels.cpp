#include "driver/vulkan_kernels.h"

#include "device/profile.h"
#include "driver/device_limits.h"
#include "driver/kernel_report.h"
#include "driver/pass_lists.h"
#include "driver/prepare_kernel.h"
#include "ir/errors.h"
#include "ir/kernel.h"
#include "lower/native_float16.h"
#include "narrow/widen_narrow_types.h"
#include "offload/argument_names.h"
#include "offload/host_facts.h"
#include "offload/offloader.h"
#include "spirv/validate.h"

namespace lanewise {
namespace {

std::vector<std::string> feature_list(uint32_t features) {
    std::vector<std::string> names;
    for (const table::FeatureNames &known : table::feature_names) {
        if ((features & known.feature) != 0) {
            names.emplace_back(known.vulkan_name());
        }
    }
    return names;
}

/// The devices to compile the arithmetic of `kernel` for, best first.
std::vector<DeviceProfile> arithmetic_forms(const Stmt &kernel, const DeviceProfile &device) {
    if (!computes_with_float16(kernel) || device.disabled_passes.count(native_float16_name) != 0) {
        return {device};
    }
    // No Target promises the float controls that exact float16 needs.
    if (device.float_mode == FloatMode::Fast && device.has(table::Float16)) {
        return {device.with_native_float16()};
    }
    return {device.with_native_float16(), device};
}

/// Takes a kernel from Halide's lowered IR to validated SPIR-V, and fills in its `report`.
DeviceKernel compile_for_vulkan(const Stmt &kernel, HostFacts &facts, PassContext &context,
                                CompiledKernel &report) {
    PassRunner common(report.name, kernel);
    context.host = &facts;
    const CheckTable checks = prepare_kernel(common, context, report);
    const HostFacts::Within added_lets(facts, context.host_lets);
    common.run(vulkan_kernel_passes, context);
    // No later pass brings them in.
    context.may_have_int64 =
        any_expression(common.kernel(), [](const Expr &e) { return e.type().bits() == 64; });
    facts.note_allocated_buffers(context.arguments);
    DeviceKernel result{report.name,           context.arguments, {},
                        checks.status_words(), checks.report(),   context.indices};

    const ShaderInterface interface = shader_interface(common.kernel(), result.arguments);
    context.argument_facts = facts.of_words(result.arguments);
    ArgumentNames names(result.arguments, facts.lets());
    const auto add_variant = [&](const PassRunner &arithmetic, const VariantPlan &plan) {
        AccessLog accesses(std::ref(names));
        context.assumptions = plan.assumptions;
        context.device.has_subgroup_shuffles = plan.has_subgroup_shuffles;
        context.accesses = &accesses;
        PassRunner variant = arithmetic.fork(fmt::format("variant{}.", result.variants.size()));
        variant.run(vulkan_variant_passes, context);
        Shader shader = variant.emit(
            [&](const Stmt &s) { return emit_spirv(s, interface, context.device); },
            [&](const std::vector<uint32_t> &spirv) { validate_spirv(spirv, context.device); });

        result.add_variant({plan, variant.kernel(), shader});
        report.variants.resize(result.variants.size());
        report.variants.back() = {variant.kernel(), std::move(shader.spirv),
                                  names.describe(plan.assumptions), accesses.take_accesses(),
                                  feature_list(shader.features)};
    };

    const std::vector<DeviceProfile> forms = arithmetic_forms(common.kernel(), context.device);
    const bool may_use_int16 = context.device.disabled_passes.count(native_int16_name) == 0 &&
                               !computes_with_float16(common.kernel());
    const auto add_variants = [&](const PassRunner &arithmetic, bool is_fallback) {
        const std::vector<VariantPlan> plans =
            plan_variants(arithmetic.kernel(), context.device, context.argument_facts);
        // Unaligned data keeps a kernel busy with other things, so only the best plan gets this.
        if (may_use_int16 && prefers_16_bits(arithmetic.kernel())) {
            const ScopedValue<bool> fast(context.device.has_fast_int16, true);
            add_variant(arithmetic, plans.front());
        }
        for (const VariantPlan &plan : plans) {
            // Emulated float16 is bound by its arithmetic, and so not worth a third variant.
            if (!(is_fallback && plan.has_subgroup_shuffles)) {
                add_variant(arithmetic, plan);
            }
        }
    };

    for (const DeviceProfile &form : forms) {
        context.device = form;
        const bool is_fallback = forms.size() > 1 && form.float16_form == Float16Form::Emulated;
        PassRunner arithmetic = common.fork(is_fallback ? "emulated." : "");
        arithmetic.run(vulkan_arithmetic_passes, context);
        add_variants(arithmetic, is_fallback);
    }
    std::copy_if(interface.bindings.begin(), interface.bindings.end(),
                 std::back_inserter(report.bindings),
                 [](const std::string &name) { return name != spill_buffer; });
    for (const ShaderVariant &variant : result.variants) {
        note_needs(variant.ir, report);
    }
    report.features = report.variants.back().features;
    if (context.device.named_device) {
        refuse_beyond_limits(func_of_kernel(kernel), result, report, *context.device.named_device);
    }
    warn_if_no_gpu_runs(func_of_kernel(kernel), report);
    common.dump_summary(report);
    return result;
}

}  // namespace

Stmt offload_vulkan_kernels(const Stmt &pipeline, const std::set<std::string> &race_free,
                            const Target &target, const Options &options) {
    const DeviceProfile device = DeviceProfile::of(DeviceAPI::Vulkan, target, options).value();
    Offloader offloader(target);
    const auto is_kernel = [](const For *loop) { return loop->device_api == DeviceAPI::Vulkan; };
    const auto offload = [&](const For *loop, HostFacts &facts) {
        if (!target.has_feature(Target::Vulkan)) {
            refuse(func_of_kernel(loop),
                   "is being compiled for Vulkan, but enable() was given the Target {}. Give both "
                   "the same Target.",
                   target.to_string());
        }
        CompiledKernel report = blank_report(loop);
        PassContext context(device);
        context.race_free = race_free;
        const DeviceKernel kernel = compile_for_vulkan(loop, facts, context, report);
        if (options.on_kernel) {
            options.on_kernel(report);
        }
        return context.host_lets.wrap(offloader.launch(kernel));
    };
    const Stmt result = rewrite_kernels_with_facts(pipeline, is_kernel, offload);
    return target.has_feature(Target::Vulkan) ? offloader.finish(result) : result;
}

}  // namespace lanewise
