#pragma once

#include "ir/bindings.h"
#include "ir/kernel.h"

namespace lanewise {

/// A zero that a driver's compiler can't see. Added to a value, it keeps the compiler from
/// combining the value with what is around it. It is defined when it is first used.
class OpaqueZero {
public:
    /// For a kernel whose arguments have been bound. `definition` belongs at the kernel's start.
    static OpaqueZero from_launch(Bindings &definition);

    /// For any other kernel. `definition` belongs on the host, which makes it an argument.
    static OpaqueZero from_host(Bindings &definition);

    /// The zero as an integer of any width and lanes.
    Expr as(Type type);

private:
    OpaqueZero(Expr value, Bindings &definition)
        : value_(std::move(value)), definition_(definition) {}

    Expr value_;
    Bindings &definition_;
    Expr variable_;
};

/// The base of a pass that adds an opaque zero to values, in a kernel whose arguments have been
/// bound.
template <typename Base>
class OpaqueZeroMutator : public Base {
public:
    /// Runs the pass, and defines at the kernel's start what it has used.
    Stmt rewrite(const Stmt &kernel) { return with_prologue(this->apply(kernel), prologue_); }

protected:
    Expr zero(Type type) { return zero_.as(type); }
    Expr plus_zero(const Expr &value) { return Add::make(value, zero(value.type())); }
    Bindings &prologue() { return prologue_; }

private:
    Bindings prologue_;
    OpaqueZero zero_ = OpaqueZero::from_launch(prologue_);
};

}  // namespace lanewise
