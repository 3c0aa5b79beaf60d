#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Where a thread stores more than one 16-byte piece of a row, deals the pieces out so that
/// neighbouring threads take neighbouring pieces. Each access of a subgroup then covers one run of
/// memory, and a wider vector is no slower than a narrow one.
///
/// With two threads and 8 lanes of float32, each access of the pair skips half of the memory that
/// it spans. Afterwards it skips none:
///
///                       before               after
///     first access      0-3 and 8-11         0-3 and 4-7
///     second access     4-7 and 12-15        8-11 and 12-15
///
/// Needs: the kernel as Halide made it.
/// It is an optimization, for kernels whose lanes are independent: one vector width; no operation
/// across lanes, allocation, barrier or exit; dense stores to buffers that are not read, in an
/// order that doesn't matter; and no check whose report depends on the lane.
Stmt coalesce_wide_threads(const Stmt &kernel);

}  // namespace lanewise
