#pragma once

#include "control/uniformity.h"

namespace lanewise {

/// The most iterations that a loop is padded to. Beyond it, the idle ones would look like a hang.
constexpr int max_padded_trip_count = 1 << 16;

/// An upper bound on the extent of `loop` that is the same for all threads and reads no memory.
/// Undefined if none is found, or only a constant above `max_padded_trip_count`.
///
/// `enclosing` holds the LetStmts and Fors around the loop, the outermost first.
Expr uniform_trip_bound(const For *loop, const std::vector<Stmt> &enclosing,
                        const Uniformity &uniformity);

}  // namespace lanewise
