#pragma once

#include "device/profile.h"

namespace lanewise {

// Atomic updates for the APIs whose kernels Halide prints.

/// Makes each compare-and-swap loop on a narrow element swap the word that holds it.
///
/// Needs: atomics lowered.
/// Rejects: an atomic update that Halide's code generator for the device can't print.
Stmt fit_atomics_to_printer(const Stmt &kernel, const DeviceProfile &device);

/// Puts each atomic update back into the one form that Halide prints: an Atomic around one Store
/// that loads its own element.
///
/// Needs: arithmetic lowered, which would not leave that form alone.
Stmt adapt_atomics(const Stmt &kernel);

}  // namespace lanewise
