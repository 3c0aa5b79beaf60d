#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Makes one dense store of strided ones that fill each other's gaps, as those of the channels of
/// an interleaved image do:
///
///     f[ramp(i, 2, 8)] = a;  f[ramp(i + 1, 2, 8)] = b
///
/// becomes `f[ramp(i, 1, 16)] = interleave(a, b)`, in the place of the last.
///
/// Needs: unique names. It changes the order of stores to `buffers`, so nothing in `s` may read
/// those, nor store two different values to one of their elements.
Stmt interleave_stores(const Stmt &s, const std::set<std::string> &buffers);

}  // namespace lanewise
