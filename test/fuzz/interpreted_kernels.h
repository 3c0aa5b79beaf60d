#pragma once

#include "ir/halide.h"

namespace lanewise::test {

/// Runs a pipeline's kernels in the interpreter, just as Halide lowered them. It tells a fault of
/// Halide's GPU lowering, which the CPU never goes through, from one of Lanewise's.
class InterpretedKernels {
public:
    /// With `Yes`, each kernel is widened first, as if its Funcs were known to have no race.
    enum class Widen { No, Yes };
    explicit InterpretedKernels(Widen widen = Widen::No) : widen_(widen) {}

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
        std::map<std::string, Type> variables;
        std::map<std::string, Closure::Buffer> buffers;
    };

    static int call(void *self, int kernel, void *lanes, void *buffers);
    void run(const Kernel &kernel, const uint64_t *lanes, halide_buffer_t *const *buffers);

    Widen widen_;
    std::vector<Kernel> kernels_;
    std::string fault_;
    bool understood_ = true;
};

}  // namespace lanewise::test
