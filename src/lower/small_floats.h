#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Whether `type` is float16 or bfloat16.
inline bool is_small_float(Type type) {
    return type.is_float() && type.bits() == 16;
}

/// Holds each float16 and bfloat16 value as its bits, in a uint16, and computes as the CPU does: in
/// float32, with each result rounded to nearest even. A device's own half type would be free to
/// truncate, to fuse operations and to flush small values.
///
/// Guarantees: neither type is left, except in a free variable under a Reinterpret.
Stmt emulate_small_floats(const Stmt &kernel);

}  // namespace lanewise
