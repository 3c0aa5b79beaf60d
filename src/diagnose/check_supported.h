#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Refuses the schedules that have no form in the API that is called `api`, naming the Func.
///
/// Rejects: a vector of more than `max_vector_lanes` lanes, gpu_lanes, private arrays of run-time
/// size, GPU textures unless it has them, and a product of floats that Halide has typed as an
/// integer.
void check_supported(const Stmt &kernel, const std::string &api, bool has_textures);

}  // namespace lanewise
