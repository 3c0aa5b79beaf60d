#pragma once

#include "repair/tree.h"

namespace lanewise::repairing {

/// Recovers the nesting of a function's control flow. Each phi becomes a variable, and unreachable
/// blocks are dropped. Throws Unrepairable for what the tree can't express.
FunctionTree read_tree(Editor &editor, Id function);

}  // namespace lanewise::repairing
