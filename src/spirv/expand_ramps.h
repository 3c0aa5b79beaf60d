#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Turns Ramps that are values into arithmetic on constant vectors.
///
/// Guarantees: a Ramp is left only as the whole index of a Load or Store. A negative constant
/// stride becomes a subtraction.
Stmt expand_ramps(const Stmt &kernel);

}  // namespace lanewise
