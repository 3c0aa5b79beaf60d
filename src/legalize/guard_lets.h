#pragma once

#include "ir/bindings.h"

namespace lanewise {

/// Moves the lets of a lazy arm into the scope around it, where all groups of the arm's value can
/// share them. Each let is evaluated only if a result that depends on it is taken.
///
/// `results[i]` is taken when the trivial scalar `conditions[i]` holds. A single condition stands
/// for all of the results, and for any side effect that no result depends on.
void hoist_guarded_lets(const Bindings &arm, const std::vector<Expr> &results,
                        const std::vector<Expr> &conditions, Bindings &outside);

}  // namespace lanewise
