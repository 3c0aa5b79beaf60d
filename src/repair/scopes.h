#pragma once

#include "repair/tree.h"

namespace lanewise::repairing {

/// Makes each use of a value come later in the sequence that defines it, or inside an item there.
///
/// Any other use reads the value from a new variable. No variable can hold a pointer or an image,
/// so those are computed again at the use.
void keep_values_in_scope(Editor &editor, FunctionTree &tree);

}  // namespace lanewise::repairing
