#pragma once

#include "device/profile.h"

namespace lanewise {

/// Computes float64 `round` and `trunc` with sums and `floor`. On an x86 CPU without AVX-512,
/// lavapipe 22.3 does those two by a method that suits only float32.
///
/// Needs: arithmetic lowered, and vectors not yet legalized, since a float64 is read as two words.
/// Guarantees: no float64 `round` or `trunc` is left.
Stmt expand_float64_rounding(const Stmt &kernel);

void verify_no_float64_rounding(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
