#pragma once

#include "ir/lane_limits.h"
#include "lanewise/compiled_kernel.h"

namespace lanewise {

// Each takes a blank `report`, and fills it in.

/// Prepares a kernel for one of Halide's own code generators, and gives it with the host code that
/// belongs around it. The Funcs in `race_free` need no atomics.
Stmt run_portable_passes(CompiledKernel &report, const For *kernel, const LaneLimits &limits,
                         const std::set<std::string> &race_free, const Target &target);

/// Legalizes a loop of the host.
Stmt run_host_passes(CompiledKernel &report, const Stmt &kernel, const LaneLimits &limits);

}  // namespace lanewise
