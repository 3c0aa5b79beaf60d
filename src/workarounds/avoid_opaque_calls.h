#pragma once

#include "device/profile.h"

namespace lanewise {

/// Rewrites the operations that SPIRV-Cross, and so MoltenVK, turns into calls that Metal's
/// compiler may not inline: strict sums and products, and the upper half of a product. SPIRV-Cross
/// hides the last in a call because `mulhi` has crashed Apple's compiler, so Metal kernels avoid it
/// too.
///
/// A strict `a + b` becomes `fma(a, 1, b)`, and `a * b` becomes `fma(a, b, -0)`. These round once,
/// whether the device fuses them or not. In a kernel with `strict_float` the calls stay, since they
/// are all that stops Metal's fast math where MoltenVK is set to use it.
///
/// Needs: arithmetic lowered.
Stmt avoid_opaque_calls(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
