#pragma once

#include "ir/halide.h"

// Like every rule in this folder, these functions take operands of any width and give the basic
// set. Call them within an Expansion.
namespace lanewise {

/// Halide's Cast of `value` to the element type of `type`.
Expr convert(Type type, const Expr &value);

/// As `convert`, but a negative float wraps into an unsigned type. That matters because
/// Halide's simplifier drops the signed step from cast<uint32_t>(cast<int>(x)).
Expr convert_wrapping(Type type, const Expr &value);

/// Halide's Reinterpret, which packs bools as single bits.
Expr reinterpret_as(Type type, const Expr &value);

/// The same bits as an unsigned integer.
Expr as_unsigned(const Expr &value);

/// An integer of fewer than 32 bits as an int32, in which sums and differences are exact. Any other
/// value is returned as it is.
Expr promote(const Expr &value);

/// A constant of the same type as `model`.
Expr constant_like(const Expr &model, int64_t value);

/// The halves of each lane of a 64-bit value, as uint32. They need no 64-bit integer type.
Expr low_word(const Expr &value);
Expr high_word(const Expr &value);
Expr join_words(Type type, const Expr &high, const Expr &low);

}  // namespace lanewise
