#pragma once

#include "narrow/widened.h"

namespace lanewise {

/// Whether `kernel` does better with the device's 16-bit integers, of which phones' and AMD's GPUs
/// compute two at a time. It does if it has long stretches of 16-bit vector arithmetic,
/// other than on bytes, which compute_in_words pairs up on any device.
bool prefers_16_bits(const Stmt &kernel);

/// Computes 8-bit integers in 32 bits, and 16-bit ones too unless `registers` has those.
/// Upper bits are cleaned only before an operation that can see them, and not where a value's
/// bounds prove them clean.
///
/// For bytes `a`, `b` and `c`, `(a + b) * c` needs no mask, because the store keeps only the low
/// byte. `(a + b) >> 1` needs one before the shift, which would move the carry into that byte.
///
/// Needs: arithmetic and memory already lowered; no narrow free variable.
/// Guarantees: all that `verify_widened` checks.
Stmt widen_narrow_types(const Stmt &kernel, Registers registers = {});

/// Stops the compile if a narrow integer is anything but a Load under a Cast, or a Cast under a
/// Store.
void verify_widened(const Stmt &kernel, Registers registers = {});

}  // namespace lanewise
