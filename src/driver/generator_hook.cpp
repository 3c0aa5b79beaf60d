#include "lanewise/generator.h"

#include "driver/enable.h"
#include "ir/errors.h"
#include "spirv/validate.h"

#include <cstring>
#include <mutex>

namespace lanewise {
namespace {

constexpr char hook_name[] = "lanewise.generator";
constexpr char own_name_key[] = "lanewise_autoscheduler";

/// Runs after Lanewise's own pass, and tells the generator's user about its Vulkan kernels.
class ReportKernels : public IRMutator {
public:
    explicit ReportKernels(const Target &target) : target_(target) {}

    void add(const CompiledKernel &kernel) {
        if (kernel.device_api != DeviceAPI::Vulkan) {
            return;
        }
        for (size_t i = 0; i < kernel.variants.size(); i++) {
            assembly_ += fmt::format("; Kernel {:?}, variant {}\n{}\n", kernel.name, i,
                                     disassemble_spirv(kernel.variants[i].spirv));
        }
    }

    using IRMutator::mutate;
    Stmt mutate(const Stmt &pipeline) override {
        if (assembly_.empty()) {
            _halide_user_warning << fmt::format(
                "Lanewise: the target is {}, but the pipeline has no GPU loop for Vulkan. "
                "Schedule a Func with gpu_tile, or drop the vulkan feature.\n",
                target_.to_string());
            return pipeline;
        }
        // Halide writes the buffer whose name ends so as the device_code output. Nothing reads it
        // at run time, so it is optimized out of the object file.
        const int size = static_cast<int>(assembly_.size()) + 1;
        Buffer<uint8_t> text(size, std::string("lanewise_gpu_source_kernels"));
        std::copy_n(assembly_.c_str(), size, text.data());
        const Expr mention =
            Variable::make(type_of<halide_buffer_t *>(), text.name() + ".buffer", text);
        return Block::make(Evaluate::make(mention), pipeline);
    }

private:
    Target target_;
    std::string assembly_;
};

void run_hook(const Pipeline &given, const Target &target, const AutoschedulerParams &params,
              AutoSchedulerResults *results) {
    AutoschedulerParams own;
    Options options;
    for (const auto &[key, value] : params.extra) {
        if (starts_with(key, option_prefix)) {
            options.set(key.substr(std::strlen(option_prefix)), value);
        } else {
            (key == own_name_key ? own.name : own.extra[key]) = value;
        }
    }
    *results = own.name.empty() ? AutoSchedulerResults() : given.apply_autoscheduler(target, own);

    Pipeline pipeline = given;
    if (!target.has_feature(Target::Vulkan)) {
        enable_ahead_of_time(pipeline, target, options);
        return;
    }
    auto *report = new ReportKernels(target);
    options.on_kernel = [report](const CompiledKernel &kernel) { report->add(kernel); };
    enable_ahead_of_time(pipeline, target, options);
    pipeline.add_custom_lowering_pass(report);
}

}  // namespace

AutoschedulerParams generator_hook(const AutoschedulerParams &own,
                                   const std::map<std::string, std::string> &options) {
    static std::once_flag registered;
    std::call_once(registered, Pipeline::add_autoscheduler, hook_name, run_hook);

    AutoschedulerParams hook(hook_name, own.extra);
    hook.extra[own_name_key] = own.name;
    for (const auto &[name, value] : options) {
        hook.extra[option_prefix + name] = value;
    }
    return hook;
}

}  // namespace lanewise
