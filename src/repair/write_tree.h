#pragma once

#include "repair/tree.h"

namespace lanewise::repairing {

/// Replaces the blocks of the function that `tree` was read from.
///
/// Needs: no exit that parks; each value used only where it is in scope.
void write_tree(Editor &editor, const FunctionTree &tree);

}  // namespace lanewise::repairing
