#include "fixup/hide_int64_addends.h"

#include "fixup/constant_lanes.h"
#include "fixup/opaque_zero.h"
#include "ir/bindings.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

class AddendHider : public ScopedMutator<std::optional<ConstantLanes>> {
public:
    Stmt rewrite(const Stmt &kernel) { return zero_.define_in(apply(kernel)); }

private:
    using ScopedMutator::visit;

    std::optional<ConstantLanes> bind_let(const std::string &name, const Expr &value,
                                          Bindings &lets) override {
        lets.append({name, mutate(value)});
        return value.type().bits() == 64 ? constant_lanes(value, scope()) : std::nullopt;
    }

    Expr hide(const Expr &operand) {
        const std::optional<ConstantLanes> lanes = constant_lanes(operand, scope());
        const bool is_visible = lanes && std::any_of(lanes->begin(), lanes->end(),
                                                     [](int64_t lane) { return lane != 0; });
        return is_visible ? zero_.added_to(operand) : mutate(operand);
    }

    template <typename Sum>
    Expr visit_sum(const Sum *op) {
        if (op->type.bits() != 64 || op->type.is_float()) {
            return ScopedMutator::visit(op);
        }
        const Expr a = hide(op->a);
        return Sum::make(a, hide(op->b));
    }

    Expr visit(const Add *op) override { return visit_sum(op); }
    Expr visit(const Sub *op) override { return visit_sum(op); }

    OpaqueZero zero_;
};

}  // namespace

Stmt hide_int64_addends(const Stmt &kernel) {
    return AddendHider().rewrite(kernel);
}

}  // namespace lanewise
