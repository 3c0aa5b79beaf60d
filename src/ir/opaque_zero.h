#pragma once

#include "ir/bindings.h"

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

}  // namespace lanewise
