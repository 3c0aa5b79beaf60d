#include "workarounds/avoid_opaque_calls.h"

#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "math/real.h"

namespace lanewise {
namespace {

class AvoidOpaqueCalls : public DeviceCodeMutator {
public:
    explicit AvoidOpaqueCalls(bool keeps_strict_calls) : keeps_strict_calls_(keeps_strict_calls) {}

private:
    using DeviceCodeMutator::visit;

    Expr visit(const Call *op) override {
        Expr call = DeviceCodeMutator::visit(op);
        const std::vector<Expr> &args = call.as<Call>()->args;
        if (intrinsic_of(op) == Intrinsic::MultiplyHigh) {
            return multiply_high_by_halves(args[0], args[1]);
        }
        if (keeps_strict_calls_ ||
            !op->is_intrinsic({Call::strict_add, Call::strict_sub, Call::strict_mul})) {
            return call;
        }
        const Real a(args[0]), b(args[1]);
        return (op->is_intrinsic(Call::strict_mul)   ? mad(a, b, -0.0)
                : op->is_intrinsic(Call::strict_add) ? mad(a, 1.0, b)
                                                     : mad(a, 1.0, -b))
            .expr();
    }

    bool keeps_strict_calls_;
};

}  // namespace

Stmt avoid_opaque_calls(const Stmt &kernel, const DeviceProfile &device) {
    return AvoidOpaqueCalls(device.float_mode == FloatMode::Strict || !device.has_strict_operations)
        .apply(kernel);
}

}  // namespace lanewise
