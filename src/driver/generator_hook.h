#pragma once

#include "ir/halide.h"

namespace lanewise {

/// The autoscheduler that a generator should report to Halide in place of its `own`, which may be
/// none. It runs `own`, and then enables Lanewise.
///
/// Halide hands an autoscheduler every pipeline that it is about to compile, with its Target. That
/// includes a gradient, which the generator itself never sees.
AutoschedulerParams generator_hook(const AutoschedulerParams &own);

}  // namespace lanewise
