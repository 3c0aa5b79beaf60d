#pragma once

#include "device/profile.h"

namespace lanewise {

/// Writes the operations of the basic set that Halide's code generators don't print, or misprint,
/// as calls of the language's own functions or as simpler operations.
///
/// Needs: a legal kernel, with arithmetic lowered and narrow types widened.
/// Guarantees: no bit count, MultiplyHigh, Select of bools or Reinterpret between
/// sizes is left. A Select has a condition for each lane, and `if_then_else` has both values.
Stmt adapt_operations(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
