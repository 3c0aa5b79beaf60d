#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Keeps the elements that a serial loop updates in registers until the loop ends:
///
///     for r: f[i] = f[i] + g[r]
///
/// becomes `t = f[i]; for r: t = t + g[r]; f[i] = t`.
///
/// The channels of a planar image are a run-time stride apart, so no driver can tell that they are
/// different elements. The thread then compares their addresses first, and runs the loop as it was
/// if two overlap.
///
/// Needs: atomics lowered.
/// It is an optimization. It leaves alone a loop with a barrier or any other effect, and a buffer
/// that the loop accesses in a branch or at a moving index.
Stmt accumulate_in_registers(const Stmt &kernel);

}  // namespace lanewise
