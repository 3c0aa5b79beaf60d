#include "fixup/broadcast_scalar_operands.h"

#include "ir/expressions.h"

namespace lanewise {
namespace {

class OperandBroadcaster : public IRMutator {
    using IRMutator::visit;

    Expr visit(const Select *op) override { return broadcast_operands(IRMutator::visit(op)); }

    Expr visit(const Call *op) override {
        const Expr call = IRMutator::visit(op);
        return op->is_intrinsic(Call::if_then_else) ? call : broadcast_operands(call);
    }

    static Expr broadcast_operands(const Expr &e) {
        const int lanes = e.type().lanes();
        std::vector<Expr> operands = operands_of(e);
        bool changed = false;
        for (Expr &operand : operands) {
            if (lanes > 1 && operand.type().is_scalar()) {
                operand = Broadcast::make(operand, lanes);
                changed = true;
            }
        }
        return changed ? with_operands(e, operands, lanes) : e;
    }
};

}  // namespace

Stmt broadcast_scalar_operands(const Stmt &kernel) {
    return OperandBroadcaster().mutate(kernel);
}

}  // namespace lanewise
