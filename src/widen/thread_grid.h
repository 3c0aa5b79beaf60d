#pragma once

#include "ir/kernel.h"
#include "ir/kernel_memory.h"

#include <optional>

namespace lanewise {

/// A kernel, taken apart into its GPU loops and what one thread does.
class ThreadGrid {
public:
    /// Empty unless the kernel has a constant number of threads in x, each GPU loop starts at zero,
    /// and only the host decides the extents of those loops and of the shared arrays.
    static std::optional<ThreadGrid> of(const Stmt &kernel);

    /// Outermost first.
    const std::vector<const For *> &loops() const { return loops_; }
    const For *block_loop() const { return block_loop_; }
    const For *thread_loop() const { return loops_.back(); }
    int threads() const { return threads_; }

    /// At `width`, the threads in x that one block's work takes, and the blocks that then fit in
    /// one.
    int threads_at(int width) const { return (threads_ + width - 1) / width; }
    int blocks_at(int width) const { return threads_ / threads_at(width); }

    /// It includes the lets that stood between the loops.
    const Stmt &body() const { return body_; }

    const Stmt &kernel() const { return kernel_; }
    const KernelMemory &memory() const { return memory_; }

    /// The shared array of that name, or null.
    const Allocate *shared_array(const std::string &name) const;

    /// The elements from one copy of a shared array to the next. It keeps them aligned.
    static Expr stride_of_copies(const Allocate *array);

    /// The bytes of one copy of every shared array, as a float, which can't overflow.
    Expr shared_bytes() const;

    /// The kernel with another `body`, `blocks` blocks in x, and `copies` of each shared array.
    Stmt rebuild(const Expr &blocks, const Expr &copies, const Stmt &body) const;

private:
    Stmt kernel_;
    KernelMemory memory_;
    std::vector<Stmt> nest_;  // the loops, and the allocations between them
    std::vector<const For *> loops_;
    const For *block_loop_ = nullptr;
    int threads_ = 0;
    Stmt body_;
};

}  // namespace lanewise
