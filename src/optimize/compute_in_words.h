#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Works on narrow lanes while they are still packed in 32-bit words. Lanes that are only moved
/// are never unpacked, and sums of bytes that fit in 16 bits are computed two to a word.
///
/// For two words `a` and `b` of four bytes each, the four sums of their bytes take two additions:
///
///     even lanes:   (a & 0x00ff00ff) + (b & 0x00ff00ff)
///     odd lanes:    (a >> 8 & 0x00ff00ff) + (b >> 8 & 0x00ff00ff)
///
/// Needs: memory already lowered, since its word loads are where packed lanes come from.
/// It is an optimization: the result means the same, and has no kind of node that is new.
Stmt compute_in_words(const Stmt &kernel);

}  // namespace lanewise
