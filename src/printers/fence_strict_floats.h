#pragma once

#include "ir/bindings.h"

namespace lanewise {

/// Keeps a shader compiler from fusing or regrouping strict float operations, which Halide prints
/// as ordinary ones, and multiply-adds. The bits of each result are xored with a zero that arrives
/// as an argument, by a let that is added to `host`.
///
/// Needs: arithmetic already lowered.
/// Guarantees: no strict operation is left.
Stmt fence_strict_floats(const Stmt &kernel, Bindings &host);

/// The same for a kernel whose arguments have been bound, which makes the zero from one of them.
Stmt fence_bound_strict_floats(const Stmt &kernel);

}  // namespace lanewise
