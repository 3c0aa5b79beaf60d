#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Completes the code that `offer_matrices` put into a kernel, now that Halide has lowered it: it
/// allocates the arrays, and turns each ProductStep into loops over a subgroup's matrices.
///
/// The shape of a matrix, and how many a subgroup has, are Intrinsic::DeviceConstants. So one
/// module serves every device, whose driver unrolls the loops once the runtime has filled those in.
Stmt expand_products(const Stmt &kernel);

}  // namespace lanewise
