#pragma once

#include "fuzz/simulated_device.h"

namespace lanewise::test {

using Rewrite = std::function<Stmt(const Stmt &)>;

/// A custom lowering pass.
class RewritePass : public IRMutator {
public:
    explicit RewritePass(Rewrite rewrite) : rewrite_(std::move(rewrite)) {}

    using IRMutator::mutate;
    Stmt mutate(const Stmt &pipeline) override { return rewrite_(pipeline); }

private:
    Rewrite rewrite_;
};

/// Runs a pipeline's kernels in the interpreter, just as Halide lowered them. It tells a fault of
/// Halide's GPU lowering, which the CPU never goes through, from one of Lanewise's.
class InterpretedKernels {
public:
    /// With `Yes`, each kernel is widened first, as if its Funcs were known to have no race.
    enum class Widen { No, Yes };
    explicit InterpretedKernels(Widen widen = Widen::No) : widen_(widen) {}

    /// Runs them as Lanewise compiles them for `device` instead.
    InterpretedKernels(const SimulatedDevice &device, const std::vector<Function> &outputs)
        : device_(device), schedule_(ScheduleFacts::of(outputs)) {}

    bool has_failed_check() const { return has_failed_check_; }
    bool used_subgroups() const { return used_subgroups_; }
    bool used_matrices() const { return used_matrices_; }

    /// Replaces each kernel of a lowered pipeline by a call back to this object. The buffers stay
    /// on the device, and are copied in and out around each kernel.
    Stmt replace_kernels(const Stmt &pipeline);

    /// The first race or access out of bounds, or empty. No kernel runs after it.
    const std::string &fault() const { return fault_; }

    /// False if a kernel held something that the interpreter doesn't know.
    bool understood() const { return understood_; }

    /// For Pipeline::set_jit_externs.
    static std::map<std::string, JITExtern> externs();

private:
    struct Kernel {
        Stmt code;
        runtime::SubgroupPlan subgroups;
        std::map<std::string, Type> variables;
        std::map<std::string, Closure::Buffer> buffers;
    };

    static int call(void *self, int kernel, void *lanes, void *buffers);
    void run(const Kernel &kernel, const uint64_t *lanes, halide_buffer_t *const *buffers);

    Widen widen_ = Widen::No;
    std::optional<SimulatedDevice> device_;
    ScheduleFacts schedule_;
    bool has_failed_check_ = false;
    bool used_subgroups_ = false;
    bool used_matrices_ = false;
    std::vector<Kernel> kernels_;
    std::string fault_;
    bool understood_ = true;
};

}  // namespace lanewise::test
