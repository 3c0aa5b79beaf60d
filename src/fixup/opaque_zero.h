#pragma once

#include "ir/bindings.h"

namespace lanewise {

/// A zero that a driver's compiler can't see. Added to a value, it keeps the compiler from
/// combining the value with what is around it.
class OpaqueZero {
public:
    /// `value`, an integer of any width and lanes, plus the zero.
    Expr added_to(const Expr &value);

    /// Defines the zero at the start of `kernel`, if it has been used. The kernel's arguments must
    /// be bound.
    Stmt define_in(const Stmt &kernel) const;

private:
    Bindings definition_;
    Expr zero_;
};

}  // namespace lanewise
