#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Loads once what a thread loads several times from a buffer that the kernel never writes. The
/// rows of an unrolled stencil overlap, but with a stride that is an argument Halide writes one
/// row's index in several ways, and drivers don't see that they are equal.
///
/// Indices are therefore multiplied out into polynomials, in which `(y + 1) * stride + x` and
/// `y * stride + (x + stride)` are the same.
///
/// Vectors of narrow elements that overlap, as the taps of a row do, become slices of one longer
/// load. That happens only where all of them are sure to be loaded.
///
/// It is an optimization: a load moves at most to the start of its own statement, and never out of
/// a lazy arm.
Stmt reuse_loads(const Stmt &kernel);

}  // namespace lanewise
