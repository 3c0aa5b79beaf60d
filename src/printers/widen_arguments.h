#pragma once

#include "ir/bindings.h"

namespace lanewise {

/// Passes each scalar of fewer than 32 bits as a 32-bit integer, which the host computes by the
/// lets that are added to `host`. The host also narrows 64-bit values that only depend on
/// arguments.
///
/// Guarantees: device code has no free variable of fewer than 32 bits.
Stmt widen_arguments(const Stmt &kernel, Bindings &host);

}  // namespace lanewise
