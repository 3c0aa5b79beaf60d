#pragma once

#include "device/profile.h"

namespace lanewise {

/// Whether `type` is float16 or bfloat16.
inline bool is_small_float(Type type) {
    return type.is_float() && type.bits() == 16;
}

/// Whether `e` computes with its operands' values, as opposed to moving their bits.
bool is_arithmetic(const Expr &e);

/// The operation `e` with a result of `type`, on `operands` whose small floats have been widened.
Expr in_float32(const Expr &e, Type type, const std::vector<Expr> &operands);

/// Holds each bfloat16 value as its bits, in a uint16, and each float16 too unless the device's
/// form of it is native. It computes as the CPU does: in float32, with each result rounded to
/// nearest even. In the Fast mode, a float16 result that feeds more arithmetic is not rounded.
///
/// Guarantees: no such type is left, except in a free variable under a Reinterpret.
Stmt emulate_small_floats(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
