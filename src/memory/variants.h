#pragma once

#include "memory/low_bits.h"

namespace lanewise {

/// What the host's code says about an argument word.
struct ArgumentFacts {
    ModulusRemainder proven;
    ModulusRemainder likely;  ///< What holds if images start, end and step at round numbers.
};

/// A launch-time precondition: `words[word] % modulus == remainder`, for a power-of-two modulus.
struct Assumption {
    int word;
    uint32_t modulus;
    uint32_t remainder;
};

using Assumptions = std::vector<Assumption>;

/// The variants worth compiling, best first: one that aligns all the accesses that it can, one
/// that aligns the stores, and one that assumes nothing. Each assumes no more than it uses, and no
/// two are the same.
///
/// For `out(x, y) = in(x + 1, y)` on bytes, the first variant assumes that the offsets and the row
/// strides of both buffers are multiples of 16, and the second assumes that only of `out`.
std::vector<Assumptions> plan_variants(const Stmt &kernel, const std::vector<ArgumentFacts> &words);

/// What a variant knows of each word.
std::vector<LowBits> known_low_bits(const std::vector<ArgumentFacts> &words,
                                    const Assumptions &assumptions);

}  // namespace lanewise
