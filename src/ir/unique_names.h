#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Renames lets so that no two in `s` have the same name, even where their scopes are apart. A let
/// can then be moved, or looked up by name, without hiding another.
Stmt with_unique_names(const Stmt &s);

}  // namespace lanewise
