#pragma once

#include "device/profile.h"

namespace lanewise {

/// Stops the compile, with the node printed, unless `kernel` is as the passes of this folder
/// together guarantee. In particular it has no intrinsic that a code generator would expand.
void verify_adapted(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
