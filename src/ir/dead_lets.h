#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Removes the lets that have no use and no side effect.
Stmt remove_dead_lets(const Stmt &s);

}  // namespace lanewise
