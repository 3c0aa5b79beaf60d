#include "workarounds/expand_float64_rounding.h"

#include "ir/errors.h"
#include "ir/expansion.h"
#include "ir/forms.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "lower/verify_lowered.h"
#include "math/real.h"

namespace lanewise {
namespace {

/// From 2^52 on, a float64 has no fraction, so the sum rounds that of `size` away.
Real nearest_whole(const Real &size) {
    return choose(size < 0x1p52, (size + 0x1p52) - 0x1p52, size);
}

bool is_float64_rounding(const Call *call) {
    return call && call->type.bits() == 64 &&
           (call->is_intrinsic(Call::round) || is_math_call(call, "trunc"));
}

class ExpandFloat64Rounding : public DeviceCodeMutator {
    using DeviceCodeMutator::visit;

    Expr visit(const Call *op) override {
        if (!is_float64_rounding(op)) {
            return DeviceCodeMutator::visit(op);
        }
        Expansion expansion;
        const Real x(expansion.placeholder(mutate(op->args[0])));
        const Real whole = op->is_intrinsic(Call::round) ? nearest_whole(abs(x)) : floor(abs(x));
        return expansion.finish(with_sign_of(whole, x).expr());
    }
};

}  // namespace

void verify_no_float64_rounding(const Stmt &kernel, const DeviceProfile &device) {
    for_each_device_node(kernel, [](const Expr &e, const std::string & /*func*/) {
        if (is_float64_rounding(e.as<Call>())) {
            internal_error("a float64 round or trunc is left: {}", e);
        }
    });
    verify_arithmetic_lowered(kernel, device);
}

Stmt expand_float64_rounding(const Stmt &kernel) {
    return ExpandFloat64Rounding().apply(kernel);
}

}  // namespace lanewise
