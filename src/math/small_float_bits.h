#pragma once

#include "ir/halide.h"

// Conversions between float32 and the 16-bit floats, from integer and float32 operations alone. A
// device's own conversions are free to truncate and to flush small values. Each `type` is float16
// or bfloat16, and rounding is to nearest even. Call these within an Expansion.
namespace lanewise::math {

/// The float32 that the uint16 `bits` stand for.
Expr decode_small_float(Type type, const Expr &bits);

/// The float32 `value`, rounded, as the bits of a uint16.
Expr encode_small_float(Type type, const Expr &value);

/// The float32 `value`, rounded, and still a float32.
Expr round_to_small_float(Type type, const Expr &value);

/// The same, more cheaply, where `value` is the sum or difference of two values of `type`.
Expr round_sum_to_small_float(Type type, const Expr &value);

}  // namespace lanewise::math
