#include "control/strengthen_barriers.h"

#include "ir/forms.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

class BarrierStrengthener : public Mutator {
public:
    explicit BarrierStrengthener(int fences) : fences_(fences) {}

private:
    using Mutator::visit;

    Stmt visit(const Evaluate *op) override {
        const std::optional<Barrier> barrier = Barrier::match(op);
        return barrier ? Barrier{barrier->fences | fences_}.make() : op;
    }

    int fences_;
};

}  // namespace

int required_fences(const Stmt &kernel) {
    const KernelMemory memory = find_kernel_memory(kernel);
    int fences = memory.shared.empty() ? 0 : Barrier::Shared;
    for (const DeviceBuffer &buffer : memory.buffers) {
        // Only the host reads what a thread stores in the status buffer.
        if (buffer.read && buffer.written && buffer.name != status_buffer) {
            fences |= Barrier::Device;
        }
    }
    return fences;
}

Stmt strengthen_barriers(const Stmt &kernel) {
    return BarrierStrengthener(required_fences(kernel)).apply(kernel);
}

}  // namespace lanewise
