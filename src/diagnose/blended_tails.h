// A blending tail stores `select(is_new, value, f(x, y))`. If another split has PredicateStores,
// Halide masks the store but not that load of the old value, which then leaves the buffer.
#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Masks each load of an old value as the store to the same place is masked.
///
/// Needs: storage not yet flattened.
Stmt mask_blended_loads(const Stmt &kernel);

}  // namespace lanewise
