#pragma once

#include "ir/halide.h"

namespace lanewise {

/// The types that values are computed in.
struct Registers {
    /// Whether 16-bit integers stay as they are.
    bool has_16_bits = false;

    bool is_narrow(Type type) const {
        return type.is_int_or_uint() && (type.bits() == 8 || (type.bits() == 16 && !has_16_bits));
    }

    Type type_for(Type type) const { return is_narrow(type) ? type.with_bits(32) : type; }
};

/// A value of some original type, held in that type's register type. Bits above the original
/// type's may be anything, unless `range` shows otherwise.
struct Widened {
    /// Where `bounds` don't fit the type of `value`, it may have wrapped, and they are dropped.
    Widened(Expr value, const ConstantInterval &bounds = {});

    /// The same value with its upper bits made right for `original`.
    Widened exact(Type original) const;

    /// The same value, converted to `type`.
    Widened as(Type type) const;

    Expr value;
    ConstantInterval range;
};

/// The bits of `source`, which stands for a value of type `from`, as a value of type `to`.
Widened reinterpret_widened(const Widened &source, Type from, Type to, Registers registers);

}  // namespace lanewise
