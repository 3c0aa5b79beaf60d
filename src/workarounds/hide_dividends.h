#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Adds a zero that is known only at run time to the dividend of each unsigned 32-bit quotient and
/// remainder. Tint does so too, for a wrong optimization of these in Apple's compiler.
///
/// Needs: arguments bound; narrow types widened.
Stmt hide_dividends(const Stmt &kernel);

}  // namespace lanewise
