#pragma once

#include "control/status.h"

namespace lanewise {

/// Host code that gives `launch` a zeroed status buffer on the device, waits for it, and then fails
/// as the CPU would if one of `checks` did. Without checks, it is `launch` itself.
Stmt report_failures(const Stmt &launch, DeviceAPI api, const CheckTable &checks);

}  // namespace lanewise
