#include "workarounds/hide_dividends.h"

#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/opaque_zero.h"

namespace lanewise {
namespace {

class DividendHider : public DeviceCodeMutator {
public:
    Stmt rewrite(const Stmt &kernel) { return with_prologue(apply(kernel), prologue_); }

private:
    using DeviceCodeMutator::visit;

    Expr visit(const Call *op) override {
        if (op->type.element_of() != UInt(32) ||
            !op->is_intrinsic({Call::div_round_to_zero, Call::mod_round_to_zero})) {
            return DeviceCodeMutator::visit(op);
        }
        const Expr dividend = mutate(op->args[0]);
        return Call::make(op->type, op->name,
                          {Add::make(dividend, zero_.as(op->type)), mutate(op->args[1])},
                          op->call_type);
    }

    Bindings prologue_;
    OpaqueZero zero_ = OpaqueZero::from_launch(prologue_);
};

}  // namespace

Stmt hide_dividends(const Stmt &kernel) {
    return DividendHider().rewrite(kernel);
}

}  // namespace lanewise
