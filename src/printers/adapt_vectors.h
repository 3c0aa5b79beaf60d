#pragma once

#include "device/profile.h"

namespace lanewise {

/// The first lane that Halide's OpenCL code can't name: it prints `.s10`, which is two lanes.
constexpr int first_unnamed_lane = 10;

/// Leaves only the shuffles, broadcasts and vector accesses that Halide prints correctly.
///
/// Needs: a legal kernel without predicates.
/// Guarantees: a Shuffle takes one lane of one vector or makes a vector, and moves elements of at
/// least 32 bits. Without bool vectors, a bool vector comes only from a comparison or from logic,
/// and no Broadcast is left. An access claims alignment only where a vector pointer is safe.
Stmt adapt_vectors(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
