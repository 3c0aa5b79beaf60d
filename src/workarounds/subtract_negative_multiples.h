#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Rewrites `a + x * -3` as `a - x * 3`. An index of the first form has failed on a phone's
/// driver, and any integer may end up in an index.
///
/// Needs: Ramps expanded.
/// Guarantees: no integer product has a constant factor with the top bit set in any lane.
Stmt subtract_negative_multiples(const Stmt &kernel);

void verify_no_negative_multiples(const Stmt &kernel);

}  // namespace lanewise
