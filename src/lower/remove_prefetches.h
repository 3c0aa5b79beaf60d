#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Drops the hints of `prefetch()`. No shading language has them, and they name a buffer by its
/// address on the host.
Stmt remove_prefetches(const Stmt &kernel);

}  // namespace lanewise
