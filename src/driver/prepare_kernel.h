#pragma once

#include "driver/pass_runner.h"

namespace lanewise {

/// Takes the kernel of `runner` through the steps that all APIs share: the refusals, the preparing
/// passes and the control passes. Enters its exits in `report`, and returns its checks.
CheckTable prepare_kernel(PassRunner &runner, PassContext &context, CompiledKernel &report);

}  // namespace lanewise
