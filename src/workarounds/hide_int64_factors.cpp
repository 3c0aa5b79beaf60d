#include "workarounds/hide_int64_factors.h"

#include "ir/bindings.h"
#include "ir/constant_lanes.h"
#include "ir/opaque_zero.h"

#include <algorithm>

namespace lanewise {
namespace {

constexpr int sign_bit_of_a_word = 31;

class FactorHider : public OpaqueZeroMutator<ConstantTracker> {
    using ConstantTracker::visit;

    Expr hide_if_it_has(int64_t lane, const Expr &operand) {
        const ConstantLanes lanes = constant_lanes(operand, scope()).value_or(ConstantLanes());
        return std::count(lanes.begin(), lanes.end(), lane) != 0 ? plus_zero(operand)
                                                                 : mutate(operand);
    }

    Expr visit(const Mul *op) override {
        if (op->type.bits() != 64 || op->type.is_float()) {
            return ConstantTracker::visit(op);
        }
        constexpr int64_t factor = int64_t{1} << sign_bit_of_a_word;
        const Expr a = hide_if_it_has(factor, op->a);
        return Mul::make(a, hide_if_it_has(factor, op->b));
    }

    Expr visit(const Call *op) override {
        if (op->type.bits() != 64 || !op->is_intrinsic(Call::shift_left)) {
            return ConstantTracker::visit(op);
        }
        const Expr value = mutate(op->args[0]);
        return Call::make(op->type, op->name,
                          {value, hide_if_it_has(sign_bit_of_a_word, op->args[1])}, op->call_type);
    }
};

}  // namespace

Stmt hide_int64_factors(const Stmt &kernel) {
    return FactorHider().rewrite(kernel);
}

}  // namespace lanewise
