#pragma once

#include "ir/bindings.h"

namespace lanewise {

/// What the host passes to a kernel, each kind in the order of first use.
struct KernelArguments {
    struct BufferArgument {
        std::string name;
        Expr handle;      // its halide_buffer_t on the host
        uint32_t access;  // a set of table::Access

        /// Whether its first element is known to start a 16-byte block. The runtime sees to it.
        bool is_aligned = false;
        int element_bytes = 1;
    };

    std::vector<BufferArgument> buffers;

    /// The pipeline's own words, as 32-bit host expressions.
    std::vector<Expr> words;

    /// Defines the variables that stand for the kernel's extents.
    Bindings extents;

    /// The index of `words[0]` among all words of a launch.
    uint32_t first_own_word() const;
    uint32_t shader_words() const { return first_own_word() + static_cast<uint32_t>(words.size()); }
};

/// Makes `kernel` read all that it takes from the host out of the words of a launch, and fills in
/// `arguments`.
///
/// Needs: checks lowered, so that no host-only value is left in an error message; int32 indices.
/// Guarantees: lets just inside the outermost loop define every scalar from outside, from the
/// Argument intrinsic. Indices into device buffers include the buffer's offset.
/// Block ids include the dispatch's first block. The extent of a GPU loop or a
/// shared array is a constant or a variable of the host. Words are numbered whatever the names.
/// Rejects: pointers; extents that differ from block to block.
Stmt bind_arguments(const Stmt &kernel, KernelArguments &arguments);

/// Stops the compile if `kernel` uses a variable that it does not define, outside those extents.
void verify_closed(const Stmt &kernel);

}  // namespace lanewise
