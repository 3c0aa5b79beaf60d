#include "workarounds/hide_int64_addends.h"

#include "ir/bindings.h"
#include "ir/constant_lanes.h"
#include "ir/opaque_zero.h"

namespace lanewise {
namespace {

class AddendHider : public OpaqueZeroMutator<ConstantTracker> {
    using ConstantTracker::visit;

    Expr hide(const Expr &operand) {
        return constant_lanes(operand, scope()) ? plus_zero(operand) : mutate(operand);
    }

    template <typename Sum>
    Expr visit_sum(const Sum *op) {
        if (op->type.bits() != 64 || op->type.is_float()) {
            return ConstantTracker::visit(op);
        }
        const Expr a = hide(op->a);
        return Sum::make(a, hide(op->b));
    }

    Expr visit(const Add *op) override { return visit_sum(op); }
    Expr visit(const Sub *op) override { return visit_sum(op); }
};

}  // namespace

Stmt hide_int64_addends(const Stmt &kernel) {
    return AddendHider().rewrite(kernel);
}

}  // namespace lanewise
