#pragma once

#include "fuzz/fuzzer.h"
#include "ir/halide.h"

namespace lanewise::test {

/// The size of the buffers "in" and "out", which a random program accesses at any type.
constexpr size_t random_buffer_bytes = 4096;

enum class IrDialect {
    /// Adds floats, impure calls of "effect", and "alias", another name for "out".
    Anything,
    /// Adds shared and private arrays. The int32 variable "x" is argument word 0.
    Kernel,
};

/// A few statements over vectors of 1 to 128 lanes. The free int32 "x" must be from 0 to 63. The
/// program stays in bounds and has one defined result.
Stmt random_vector_program(Choices &choices, IrDialect dialect);

}  // namespace lanewise::test
