#include "device/profile.h"
#include "driver/backend.h"
#include "driver/device_limits.h"
#include "driver/kernel_report.h"
#include "driver/optional_features.h"
#include "driver/pass_lists.h"
#include "driver/prepare_kernel.h"
#include "ir/kernel.h"
#include "lower/native_float16.h"
#include "matrices/tiles.h"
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

/// Compiles the variants of one kernel whose arguments have been bound, best first.
class VariantCompiler {
public:
    VariantCompiler(PassContext &context, const ShaderInterface &interface, const HostFacts &facts,
                    DeviceKernel &kernel, CompiledKernel &report)
        : context_(context), interface_(interface), names_(kernel.arguments, facts.lets()),
          kernel_(kernel), report_(report) {}

    void add_all(const PassRunner &common) {
        const std::vector<DeviceProfile> levels = feature_levels(common.kernel(), context_.device);
        for (const DeviceProfile &level : levels) {
            const std::string prefix =
                &level == &levels.back() ? "" : fmt::format("level{}.", &level - levels.data());
            context_.device = level;
            product_ =
                level.has_matrices ? MatrixTiles::find(common.kernel()).value() : MatrixTiles{};
            report_.uses_matrices |= level.has_matrices;
            PassRunner runner = common.fork(prefix);
            runner.run(feature_passes, context_);
            add_level(runner, prefix);
        }
    }

private:
    void add_level(const PassRunner &level, const std::string &prefix) {
        const std::vector<DeviceProfile> forms = arithmetic_forms(level.kernel(), context_.device);
        const bool may_use_int16 = context_.device.disabled_passes.count(native_int16_name) == 0 &&
                                   !computes_with_float16(level.kernel());
        for (const DeviceProfile &form : forms) {
            context_.device = form;
            const bool is_fallback = forms.size() > 1 && form.float16_form == Float16Form::Emulated;
            PassRunner arithmetic = level.fork(prefix + (is_fallback ? "emulated." : ""));
            arithmetic.run(arithmetic_passes, context_);
            const std::vector<VariantPlan> plans =
                plan_variants(arithmetic.kernel(), context_.device, context_.argument_facts);
            // Unaligned data keeps a kernel busy with other things, so only the best plan gets
            // this.
            if (may_use_int16 && prefers_16_bits(arithmetic.kernel())) {
                const ScopedValue<bool> fast(context_.device.has_fast_int16, true);
                add_variant(arithmetic, plans.front());
            }
            for (const VariantPlan &plan : plans) {
                // Emulated float16 and matrices are bound by their arithmetic, and so not worth a
                // third variant.
                if (!((is_fallback || form.has_matrices) && plan.has_subgroup_shuffles)) {
                    add_variant(arithmetic, plan);
                }
            }
        }
    }

    void add_variant(const PassRunner &arithmetic, const VariantPlan &plan) {
        const DeviceProfile &device = context_.device;
        AccessLog accesses(std::ref(names_));
        context_.assumptions = plan.assumptions;
        context_.device.has_subgroup_shuffles = plan.has_subgroup_shuffles;
        const ScopedValue<AccessLog *> log(context_.accesses, &accesses);
        PassRunner variant = arithmetic.fork(fmt::format("variant{}.", kernel_.variants.size()));
        variant.run(variant_passes, context_);
        Shader shader = variant.emit(
            [&](const Stmt &s) { return emit_spirv(s, interface_, device); },
            [&](const std::vector<uint32_t> &spirv) { validate_spirv(spirv, device); });

        kernel_.add_variant({plan, variant.kernel(), shader, device.least_subgroup_size, product_});
        std::vector<std::string> preconditions = names_.describe(plan.assumptions);
        if (device.least_subgroup_size > 1) {
            preconditions.push_back(
                fmt::format("subgroups of at least {} threads", device.least_subgroup_size));
        }
        if (device.has_matrices) {
            preconditions.push_back(fmt::format("matrices that divide {} x {} sums of {} terms",
                                                product_.band, product_.columns, product_.depth));
        }
        report_.variants.resize(kernel_.variants.size());
        report_.variants.back() = {variant.kernel(), std::move(shader.spirv), preconditions,
                                   accesses.take_accesses(), feature_list(shader.features)};
    }

    PassContext &context_;
    const ShaderInterface &interface_;
    ArgumentNames names_;
    table::Product product_{};
    DeviceKernel &kernel_;
    CompiledKernel &report_;
};

/// Takes a kernel from Halide's lowered IR to validated SPIR-V, and fills in its `report`.
DeviceKernel compile_for_vulkan(const Stmt &kernel, HostFacts &facts, PassContext &context,
                                CompiledKernel &report) {
    PassRunner common(report.name, kernel);
    const CheckTable checks = prepare_kernel(common, context, report);
    const HostFacts::Within added_lets(facts, context.host_lets);
    common.run(kernel_passes, context);
    // No later pass brings them in.
    context.may_have_int64 =
        any_expression(common.kernel(), [](const Expr &e) { return e.type().bits() == 64; });
    facts.note_allocated_buffers(context.arguments);
    DeviceKernel result{report.name,           context.arguments, {},
                        checks.status_words(), checks.report(),   context.indices};

    const ShaderInterface interface = shader_interface(common.kernel(), result.arguments);
    context.argument_facts = facts.of_words(result.arguments);
    VariantCompiler(context, interface, facts, result, report).add_all(common);
    if (report.uses_matrices) {
        report.no_matrices_because.clear();
    }
    std::copy_if(interface.bindings.begin(), interface.bindings.end(),
                 std::back_inserter(report.bindings),
                 [](const std::string &name) { return name != spill_buffer; });
    for (const ShaderVariant &variant : result.variants) {
        if (variant.least_subgroup_size == 0) {
            note_needs(variant.ir, report);
        }
    }
    report.features = report.variants.back().features;
    if (context.device.named_device) {
        refuse_beyond_limits(func_of_kernel(kernel), result, report, *context.device.named_device);
    }
    warn_if_no_gpu_runs(func_of_kernel(kernel), report);
    common.dump_summary(report);
    return result;
}

class VulkanBackend : public Backend {
public:
    explicit VulkanBackend(const Target &target) : offloader_(target) {}

    Stmt compile(const For *loop, HostFacts &facts, PassContext &context,
                 CompiledKernel &report) override {
        report.no_matrices_because = why_no_matrices(loop, context.schedule.matrix_obstacles);
        const DeviceKernel kernel = compile_for_vulkan(loop, facts, context, report);
        return context.host_lets.wrap(offloader_.launch(kernel));
    }

    Stmt finish(const Stmt &pipeline) override { return offloader_.finish(pipeline); }

private:
    Offloader offloader_;
};

}  // namespace

std::unique_ptr<Backend> make_vulkan_backend(const Target &target) {
    return std::make_unique<VulkanBackend>(target);
}

}  // namespace lanewise
