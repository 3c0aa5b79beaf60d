#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Gives `kernel` the shared array `name`, which it already accesses. Unless the API allows
/// `several` shared allocations, the array extends the one that the kernel has.
///
/// Needs: an `extent` that the host can compute.
Stmt add_shared_array(const Stmt &kernel, const std::string &name, Type type, const Expr &extent,
                      bool several);

/// `s` without the Frees of the array `name`.
Stmt without_free(const Stmt &s, const std::string &name);

}  // namespace lanewise
