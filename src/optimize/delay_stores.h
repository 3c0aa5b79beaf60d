#pragma once

#include "ir/halide.h"

namespace lanewise {

/// In straight-line code, moves stores to buffers that the kernel never reads below the lets that
/// follow. Drivers don't lift a load above a store, so an unrolled body would otherwise wait for
/// memory once for each of its stores.
///
/// Needs: vectors already legalized, which also leaves no let shadowing another.
/// It is an optimization: stores keep their order, and only a bounded number wait at a time.
Stmt delay_stores(const Stmt &kernel);

}  // namespace lanewise
