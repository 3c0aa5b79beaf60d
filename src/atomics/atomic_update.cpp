#include "atomics/atomic_update.h"

namespace lanewise {

Stmt AtomicUpdate::make() const {
    return Evaluate::make(make_intrinsic(op, operand.type(), {Expr(buffer), index, operand}));
}

std::optional<AtomicUpdate> AtomicUpdate::match(const Stmt &s) {
    for (const Intrinsic op : {Intrinsic::AtomicAdd, Intrinsic::AtomicMin, Intrinsic::AtomicMax}) {
        if (const Call *call =
                s.as<Evaluate>() ? as_intrinsic(s.as<Evaluate>()->value, op) : nullptr) {
            return AtomicUpdate{op, *atomic_buffer(call), call->args[1], call->args[2]};
        }
    }
    return std::nullopt;
}

Expr AtomicUpdate::applied_to(const Expr &old) const {
    return op == Intrinsic::AtomicAdd   ? Add::make(old, operand)
           : op == Intrinsic::AtomicMin ? Min::make(old, operand)
                                        : Max::make(old, operand);
}

Expr AtomicUpdate::identity() const {
    const Type type = operand.type();
    return op == Intrinsic::AtomicAdd   ? make_zero(type)
           : op == Intrinsic::AtomicMin ? type.max()
                                        : type.min();
}

}  // namespace lanewise
