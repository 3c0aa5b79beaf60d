#pragma once

#include "ir/halide.h"

namespace lanewise {

/// How a launch passes its arguments. The words are at buffer index 0, and the buffers follow.
struct MetalInterface {
    std::vector<std::string> buffers;
    uint32_t argument_words = 0;
};

/// One kernel function, which has no name yet.
struct MetalFunction {
    /// From its parameters to its last brace.
    std::string text;

    /// The threads of a block, or zero if only a launch knows.
    int64_t threads = 0;

    /// The shared arrays whose length only a launch knows. Each takes one more argument word: where
    /// it starts in the launch's threadgroup memory, in blocks of 16 bytes.
    std::vector<const Allocate *> sized_at_launch;

    /// The least version of the language that it needs, or empty if any will do.
    std::string version;

    std::string definition(const std::string &name) const;
};

/// A whole source file, from the `definitions` of such functions.
std::string metal_library(const std::string &definitions);

/// Prints `kernel` in the Metal Shading Language. Like the SPIR-V emitter, it decides nothing.
///
/// Needs: all that `verify_printable` checks; no float64, 64-bit atomic, strict operation or
/// matrix.
MetalFunction print_metal(const Stmt &kernel, const MetalInterface &interface);

}  // namespace lanewise
