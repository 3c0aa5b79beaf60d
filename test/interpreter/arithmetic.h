// The meaning of Halide's operations on one lane, whose bits are held as in Value.
#pragma once

#include "interpreter/value.h"

#include <array>
#include <functional>

namespace lanewise::test {

/// Arithmetic, a comparison, And or Or, on two operands of `type`.
uint64_t apply_binary(IRNodeType op, Type type, uint64_t a, uint64_t b);

uint64_t apply_cast(Type to, Type from, uint64_t bits);

using LaneOperands = std::array<uint64_t, 3>;
using LaneFunction = std::function<uint64_t(const LaneOperands &)>;

/// The function that a pure intrinsic or math call applies to each lane. Empty if it is unknown.
LaneFunction lane_function(const Call *call);

}  // namespace lanewise::test
