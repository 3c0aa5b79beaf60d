#include "fixup/expand_float64_rounding.h"

#include "ir/mutator.h"
#include "lower/expansion.h"
#include "lower/real.h"

namespace lanewise {
namespace {

/// From 2^52 on, a float64 has no fraction, so the sum rounds that of `size` away.
Real nearest_whole(const Real &size) {
    return choose(size < 0x1p52, (size + 0x1p52) - 0x1p52, size);
}

class ExpandFloat64Rounding : public DeviceCodeMutator {
    using DeviceCodeMutator::visit;

    Expr visit(const Call *op) override {
        const bool is_round = op->is_intrinsic(Call::round) && op->type.bits() == 64;
        if (!is_round && op->name != "trunc_f64") {
            return DeviceCodeMutator::visit(op);
        }
        Expansion expansion;
        const Real x(expansion.stand_in(mutate(op->args[0])));
        const Real whole = is_round ? nearest_whole(abs(x)) : floor(abs(x));
        return expansion.finish(with_sign_of(whole, x).expr());
    }
};

}  // namespace

Stmt expand_float64_rounding(const Stmt &kernel) {
    return ExpandFloat64Rounding().apply(kernel);
}

}  // namespace lanewise
