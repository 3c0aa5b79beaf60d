#pragma once

#include "driver/schedule_facts.h"
#include "lanewise/lanewise.h"

namespace lanewise {

/// Prints each Metal kernel of `pipeline`, and replaces its loop by a launch.
Stmt offload_metal_kernels(const Stmt &pipeline, const ScheduleFacts &schedule,
                           const Target &target, const Options &options);

}  // namespace lanewise
