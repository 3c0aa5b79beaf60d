#include "workarounds/hide_dividends.h"

#include "ir/mutator.h"
#include "ir/opaque_zero.h"

namespace lanewise {
namespace {

class DividendHider : public OpaqueZeroMutator<DeviceCodeMutator> {
    using DeviceCodeMutator::visit;

    Expr visit(const Call *op) override {
        if (op->type.element_of() != UInt(32) ||
            !op->is_intrinsic({Call::div_round_to_zero, Call::mod_round_to_zero})) {
            return DeviceCodeMutator::visit(op);
        }
        const Expr dividend = mutate(op->args[0]);
        return Call::make(op->type, op->name, {plus_zero(dividend), mutate(op->args[1])},
                          op->call_type);
    }
};

}  // namespace

Stmt hide_dividends(const Stmt &kernel) {
    return DividendHider().rewrite(kernel);
}

}  // namespace lanewise
