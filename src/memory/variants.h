#pragma once

#include "device/profile.h"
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

/// What one variant may count on.
struct VariantPlan {
    Assumptions assumptions;
    bool has_subgroup_shuffles = false;  ///< Such a variant also loads whole 16-byte blocks.
};

/// The variants worth compiling, best first: one that aligns all the accesses that it can, one
/// whose threads realign wide stores between them, and one that counts on nothing.
///
/// The first assumes no more than it uses. For `out(x, y) = in(x + 1, y)` on bytes, that is that
/// the offsets and the row strides of both buffers are multiples of 16.
std::vector<VariantPlan> plan_variants(const Stmt &kernel, const DeviceProfile &device,
                                       const std::vector<ArgumentFacts> &words);

/// What a variant knows of each word.
std::vector<LowBits> known_low_bits(const std::vector<ArgumentFacts> &words,
                                    const Assumptions &assumptions);

}  // namespace lanewise
