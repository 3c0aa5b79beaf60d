#pragma once

#include "device/profile.h"

namespace lanewise {

/// Whether the node `e`, whatever its operands hold, is in the basic set:
///
/// - Constants, variables, lets, loads, Ramp, Broadcast, Shuffle, Select and if_then_else.
/// - On bool: And, Or, Not, EQ, NE, and the And and Or reductions.
/// - On numbers: Add, Sub, Mul, Min, Max, their reductions, comparisons, Cast and Reinterpret.
/// - On integers: the bitwise operations; shifts by an unsigned amount of the same size, which is
///   less than that size; div_round_to_zero, and unsigned mod_round_to_zero, by a nonzero divisor;
///   and on 32 bits only, the bit counts.
/// - On float32 and float64: Div, abs, round, floor, ceil, trunc, sqrt, fast_inverse_sqrt, fma
///   (fused or not), and the strict operations other than min and max.
/// - On native float16: what use_native_float16 leaves.
/// - Barriers and Lanewise's intrinsics.
bool is_basic(const Expr &e);

/// Stops with an internal error unless `kernel` is as lower_arithmetic guarantees.
void verify_arithmetic_lowered(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
