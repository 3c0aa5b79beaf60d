#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Whether Halide's code generators all print the constant `e` with its own value and type.
bool is_printable_constant(const Expr &e);

/// Prepares constants, lets and stores for the way in which Halide's code generators print them.
///
/// Guarantees: every constant is printable. No let holds a constant, whose text would be taken for
/// a name. A vector store has trivial operands, since HLSL prints them again for each lane. No
/// ProducerConsumer is left to put a Func's name into a comment.
Stmt adapt_statements(const Stmt &kernel);

}  // namespace lanewise
