#include "workarounds/hide_float16_roundings.h"

#include "ir/expressions.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/opaque_zero.h"

namespace lanewise {
namespace {

class HideFloat16Roundings : public OpaqueZeroMutator<DeviceCodeMutator> {
public:
    explicit HideFloat16Roundings(const Stmt &kernel) : memory_(find_kernel_memory(kernel)) {}

private:
    using DeviceCodeMutator::visit;

    Expr visit(const Cast *op) override {
        Expr rounded = DeviceCodeMutator::visit(op);
        if (op->type.element_of() != Float(16) || op == stored_) {
            return rounded;
        }
        if (!negative_zero_.defined()) {
            const Expr bits = zero(Int(32)) | std::numeric_limits<int32_t>::min();
            negative_zero_ = prologue().bind(cast(Float(16), reinterpret(Float(32), bits)), "zero");
        }
        return Call::make(op->type, Call::strict_add,
                          {rounded, broadcast_to(negative_zero_, op->type.lanes())},
                          Call::PureIntrinsic);
    }

    Stmt visit(const Store *op) override {
        const DeviceBuffer *buffer = memory_.find_buffer(op->name);
        stored_ = buffer && !buffer->read ? op->value.as<Cast>() : nullptr;
        Stmt result = DeviceCodeMutator::visit(op);
        stored_ = nullptr;
        return result;
    }

    const KernelMemory memory_;
    Expr negative_zero_;
    const Cast *stored_ = nullptr;
};

}  // namespace

Stmt hide_float16_roundings(const Stmt &kernel, const DeviceProfile &device) {
    return device.float16_form == Float16Form::Native && device.float_mode != FloatMode::Fast
               ? HideFloat16Roundings(kernel).rewrite(kernel)
               : kernel;
}

}  // namespace lanewise
