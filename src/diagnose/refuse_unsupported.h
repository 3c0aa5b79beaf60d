#pragma once

#include "device/profile.h"
#include "ir/halide.h"

namespace lanewise {

/// Refuses the schedules that have no form in the API that is called `api`, naming the Func.
///
/// Rejects: a vector of more than `max_vector_lanes` lanes, private arrays of run-time
/// size, GPU textures unless it has them, and a product of floats that Halide has typed as an
/// integer.
void refuse_unsupported(const Stmt &kernel, const DeviceProfile &device);

/// Rejects: a private array that is larger than the device allows a thread.
///
/// Needs: register tiles shrunk.
void refuse_huge_private_arrays(const Stmt &kernel, const DeviceProfile &device);

}  // namespace lanewise
