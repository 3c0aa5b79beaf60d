#pragma once

#include "ir/halide.h"

namespace lanewise {

bool is_narrow(Type type);

/// The type in which values of `type` are computed.
Type register_type(Type type);

/// A value of some original type, held in that type's register type. Bits above the original
/// type's may be anything, unless `range` shows otherwise.
struct Widened {
    /// Where `bounds` don't fit the type of `value`, it may have wrapped, and they are dropped.
    Widened(Expr value, const ConstantInterval &bounds = {});

    /// The same value with its upper bits made right for `original`.
    Widened exact(Type original) const;

    /// The same 32 bits, or their extension to 64, as `type`.
    Widened as(Type type) const;

    Expr value;
    ConstantInterval range;
};

/// The bits of `source`, which stands for a value of type `from`, as a value of type `to`.
Widened reinterpret_widened(const Widened &source, Type from, Type to);

}  // namespace lanewise
