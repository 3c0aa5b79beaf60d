#include "fixup/strengthen_barriers.h"

#include "ir/kernel_memory.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

class BarrierStrengthener : public Mutator {
public:
    explicit BarrierStrengthener(int fences) : fences_(fences) {}

private:
    using Mutator::visit;

    Expr visit(const Call *op) override {
        if (!op->is_intrinsic(Call::gpu_thread_barrier)) {
            return Mutator::visit(op);
        }
        const int mask = static_cast<int>(as_const_int(op->args[0]).value_or(0)) | fences_;
        return Call::make(op->type, Call::gpu_thread_barrier, {mask}, op->call_type);
    }

    int fences_;
};

}  // namespace

int required_fences(const Stmt &kernel) {
    const KernelMemory memory = find_kernel_memory(kernel);
    int fences = memory.shared.empty() ? 0 : CodeGen_GPU_Dev::MemoryFenceType::Shared;
    for (const DeviceBuffer &buffer : memory.buffers) {
        // Only the host reads what a thread stores in the status buffer.
        if (buffer.read && buffer.written && buffer.name != status_buffer) {
            fences |= CodeGen_GPU_Dev::MemoryFenceType::Device;
        }
    }
    return fences;
}

Stmt strengthen_barriers(const Stmt &kernel) {
    return BarrierStrengthener(required_fences(kernel)).apply(kernel);
}

}  // namespace lanewise
