#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Gives each lane of a predicated load or store a branch of its own. Halide's code generators try
/// the same, but miss a load under a plain store and evaluate each lane after the last one's store.
///
/// Needs: a legal kernel.
/// Guarantees: every predicate is true. A store still reads all that it needs before it writes.
Stmt remove_predicates(const Stmt &kernel);

}  // namespace lanewise
