#pragma once

#include "runtime/copy_plan.h"
#include "runtime/memory.h"

namespace lanewise::runtime {

/// One of a launch's buffers. Its positions count bytes from the start of its VkBuffer.
struct BoundBuffer {
    size_t binding;
    Allocation *allocation;
    int64_t origin;  // of the element at its mins
    ByteRange span;
    int64_t element_bytes;
    bool is_written;

    /// Whether the allocation holds every aligned block of `bytes` that the span has a part in.
    bool is_padded_to(uint64_t bytes) const {
        return round_down(span.begin, bytes) >= allocation->offset &&
               round_up(span.end, bytes) <= allocation->offset + allocation->capacity;
    }
};

}  // namespace lanewise::runtime
