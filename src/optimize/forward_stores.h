#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Keeps a value in registers while straight-line code updates it again and again. An unrolled
/// update such as
///
///     f[i] = f[i] + a;  f[i] = f[i] + b
///
/// becomes `let t = f[i] + a; f[i] = t + b`. A driver can't do this itself once an access has been
/// cut into words of several types, and it takes long to compile so many accesses.
///
/// Needs: atomics lowered.
/// It is an optimization. It remembers the latest store to each device buffer, and forgets them
/// all at a branch, a loop, a barrier or an atomic operation.
Stmt forward_stores(const Stmt &kernel);

}  // namespace lanewise
