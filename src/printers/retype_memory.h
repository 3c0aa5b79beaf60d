#pragma once

#include "device/profile.h"

namespace lanewise {

/// Gives memory the element types that `device` can hold.
///
/// Guarantees: a bool is loaded and stored as an integer. Without narrow arrays, the kernel's own
/// have 32-bit elements. A typed buffer or a texture of float16 is accessed as float32.
/// Rejects: a typed buffer of bfloat16, for which there is no format.
Stmt retype_memory(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
