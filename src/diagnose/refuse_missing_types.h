#pragma once

#include "device/profile.h"

namespace lanewise {

/// Rejects: a 64-bit type in the device's code of `kernel`, if the device lacks it.
///
/// Needs: arithmetic lowered, which removes some uses of such types.
void refuse_missing_types(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
