// Uses every name of the C++ headers of 0.1.
#include <lanewise/audit.h>
#include <lanewise/compiled_kernel.h>
#include <lanewise/devices.h>
#include <lanewise/lanewise.h>
#include <lanewise/passes.h>

#include <cstdlib>
#include <iostream>

#define EXPECT(condition)                                                                          \
    ((condition) ? void()                                                                          \
                 : (std::cerr << "line " << __LINE__ << ": " #condition "\n", std::exit(1)))

namespace {

using Halide::DeviceAPI;
using Halide::Internal::Stmt;

Halide::Func squares(const Halide::Buffer<int> &input) {
    const Halide::Var x, lane, thread;
    Halide::Func square("square");
    square(x) = Halide::require(input(x) >= 0, input(x) * input(x));
    return square.split(x, x, lane, 6).vectorize(lane).gpu_tile(x, thread, 4);
}

void run_pipelines(Halide::Buffer<int> &input) {
    const lanewise::Device device = lanewise::selected_device();
    EXPECT(lanewise::devices().at(0).name == device.name);
    const Halide::Target target = lanewise::device_target();
    EXPECT(target == Halide::Target(device.target));
    EXPECT(input.get()->copy_to_device(lanewise::device_interface()) == 0);

    int kernels = 0;
    lanewise::Options options{0, [&](const lanewise::CompiledKernel &) { kernels++; }};
    EXPECT(options.host_lane_limit == 0 && options.on_kernel);
    Halide::Func func = squares(input);
    Halide::Pipeline pipeline(func);
    lanewise::enable(func, target);
    lanewise::enable(pipeline, target, options);
    EXPECT(Halide::Buffer<int>(func.realize({48}, target))(47) == 47 * 47);
    EXPECT(Halide::Buffer<int>(pipeline.realize({48}, target))(46) == 46 * 46 && kernels == 1);
}

std::vector<uint32_t> inspect_kernel(const Halide::Func &func) {
    using Kind = lanewise::MemoryAccess::Kind;
    using Limit = lanewise::MemoryAccess::Limit;
    using Lowering = lanewise::KernelExit::Lowering;
    static_assert(int(Kind::Load) == 0 && int(Kind::Store) == 1 && int(Kind::Atomic) == 2);
    static_assert(int(Limit::None) == 0 && int(Limit::Lanes) == 1 && int(Limit::Stride) == 2 &&
                  int(Limit::Gather) == 3 && int(Limit::Masked) == 4 && int(Limit::Atomic) == 5 &&
                  int(Limit::Alignment) == 6 && int(Limit::SharedArray) == 7 &&
                  int(Limit::Private) == 8);
    static_assert(int(Lowering::Return) == 0 && int(Lowering::Guard) == 1 &&
                  int(Lowering::Vote) == 2);

    const lanewise::CompiledKernel kernel =
        lanewise::inspect(func, Halide::Target("x86-64-linux-vulkan")).at(0);
    EXPECT(kernel.name == func.name() && kernel.device_api == DeviceAPI::Vulkan);
    EXPECT(lanewise::summary(kernel).find(kernel.name) != std::string::npos);
    const lanewise::LaneGroups &vector = kernel.vectors.at(0);
    EXPECT(vector.lanes == 6 && vector.groups == std::vector({4, 2}));
    const lanewise::KernelExit &exit = kernel.exits.at(0);
    EXPECT(!exit.what.empty() && exit.lowering == Lowering::Return && !exit.reason.empty());

    const lanewise::KernelVariant &variant = kernel.variants.back();
    EXPECT(variant.ir.defined() && variant.preconditions.empty());
    EXPECT(lanewise::spirv_text(variant).find("OpEntryPoint") != std::string::npos);
    const lanewise::MemoryAccess &access = variant.accesses.back();
    EXPECT(access.kind == Kind::Store && access.buffer == func.name() &&
           access.type == Halide::Int(32, 6));
    EXPECT(access.widths.at(0) == 4 && access.limit == Limit::Alignment && !access.reason.empty());
    return variant.spirv;
}

void audit_module(const std::vector<uint32_t> &spirv) {
    static_assert(lanewise::max_audit_bytes >= size_t{16} << 20);
    lanewise::AuditOptions options;
    options.local_size = {4, 1, 1};
    options.spec = {{7, lanewise::SpecValue(true)}, {8, int64_t{3}}, {9, 0.5}};
    const lanewise::AuditReport report = lanewise::audit(spirv, options);
    EXPECT(report.findings.empty() && !report.remarks.empty());
    EXPECT(lanewise::audit(spirv.data(), spirv.size() * 4).findings.empty());
    try {
        lanewise::audit_file("no such file");
        EXPECT(false);
    } catch (const lanewise::AuditError &error) {
        EXPECT(*error.what() != '\0');
    }

    lanewise::FindingStep step;
    step.role = "barrier";
    step.description = "a barrier";
    step.function = "main";
    step.file = "shader.comp";
    step.line = 12;
    step.offset = 400;
    lanewise::Finding finding;
    finding.kind = "divergent-barrier";
    finding.is_note = false;
    finding.entry_point = "main";
    finding.steps = {step};
    finding.missing_spec = {{0, "size"}};
    finding.fix = "Move it.";
    EXPECT(lanewise::to_string(finding).find("shader.comp") != std::string::npos);
}

/// Runs the public passes on a kernel, as a lowering of the user's own would.
class OwnLowering : public Halide::Internal::IRMutator {
    using IRMutator::visit;

    Stmt visit(const Halide::Internal::For *kernel) override {
        const lanewise::ControlFeatures vulkan = lanewise::ControlFeatures::of(DeviceAPI::Vulkan);
        EXPECT(vulkan.has_return && vulkan.has_compare_and_swap &&
               vulkan.barriers_may_depend_on_memory && vulkan.has_several_shared_allocations);
        const lanewise::LoweredControl lowered =
            lanewise::lower_control(kernel, Halide::Target(), {});
        EXPECT(!lowered.status_buffer.empty() && lowered.status_words > 0 &&
               lowered.report.defined());
        EXPECT(!lanewise::legalize(lowered.kernel, 2).same_as(lowered.kernel));
        EXPECT(lanewise::legalize(lowered.kernel, DeviceAPI::CUDA).same_as(lowered.kernel));
        EXPECT(lanewise::exit_thread().defined());
        has_run = true;
        return Halide::Internal::Evaluate::make(0);
    }

public:
    bool has_run = false;
};

}  // namespace

int main() {
    Halide::Buffer<int> input(48);
    input.fill([](int x) { return x; });
    run_pipelines(input);
    audit_module(inspect_kernel(squares(input)));

    OwnLowering lowering;
    Halide::Func func = squares(input);
    func.add_custom_lowering_pass(&lowering, nullptr);
    func.compile_to_module({}, "own", Halide::Target("x86-64-linux-vulkan"));
    EXPECT(lowering.has_run);
}
