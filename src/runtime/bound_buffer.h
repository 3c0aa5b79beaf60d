#pragma once

#include "runtime/copy_plan.h"
#include "runtime/memory.h"
#include "table/kernel_table.h"

namespace lanewise::runtime {

/// One of a launch's buffers. Its positions count bytes from the start of its VkBuffer.
struct BoundBuffer {
    size_t binding;
    Allocation *allocation;
    int64_t origin;  // of the element at its mins
    ByteRange span;
    int64_t element_bytes;
    bool is_written;
    bool must_be_aligned;

    /// Whether the allocation holds every aligned block of `bytes` that the span has a part in.
    bool is_padded_to(uint64_t bytes) const {
        return round_down(span.begin, bytes) >= allocation->offset &&
               round_up(span.end, bytes) <= allocation->offset + allocation->capacity;
    }

    /// Whether even the last variant of the kernel has to be given a copy of it.
    bool needs_copy() const {
        return span.begin != span.end &&
               (must_be_aligned
                    ? origin % table::range_alignment != 0 || !is_padded_to(table::range_alignment)
                    : !is_padded_to(table::word_bytes));
    }
};

}  // namespace lanewise::runtime
