#pragma once

#include "ir/halide.h"

namespace lanewise {

// Values cross between the host and a kernel as 32-bit words: arguments one way, and the values in
// the message of a failed check the other. Neither conversion needs a type that the value lacks.

/// One word for each lane of `value`, or two for 64 bits, the low one first. A 32-bit value is its
/// own word, and a narrow integer keeps its sign, so a word may be an int32, a uint32 or a float32.
std::vector<Expr> to_words(const Expr &value);

/// The scalar of `type` that `to_words` made these words of. They may have any 32-bit type.
Expr from_words(Type type, const std::vector<Expr> &words);

}  // namespace lanewise
