// Each of these stops the compile with an internal error if a pass has broken its guarantee.
#pragma once

#include "ir/halide.h"

#include <lanewise/passes.h>

namespace lanewise {

/// Checks that no assert, `require` or `unreachable` is left for the device to run.
///
/// Needs: sink_into_threads.
void verify_no_checks(const Stmt &kernel);

/// Checks that all threads of a workgroup reach each barrier: no branch or loop around it parts
/// them, and none of them returns before it alone.
void verify_uniform_barriers(const Stmt &kernel, const ControlFeatures &features);

/// Checks that no Trap or Exit is left, and no Return unless the code generator prints one.
void verify_no_early_exits(const Stmt &kernel, const ControlFeatures &features);

}  // namespace lanewise
