// The device side of a halide_buffer_t: what its `device` field stands for.
#pragma once

#include "runtime/context.h"

namespace lanewise::runtime {

/// Where a buffer is. Its crops and slices share the allocation, and keep it alive.
struct Placement {
    Allocation *allocation;
    int64_t origin;  // of the element at the buffer's mins, in bytes from the allocation's start
};

/// Gives `buffer` device memory for its shape.
void attach_memory(Session &session, halide_buffer_t &buffer);

/// Makes `view` share the memory of `parent`, starting `elements` from its origin.
void attach_view(Session &session, const halide_buffer_t &parent, int64_t elements,
                 halide_buffer_t &view);

/// Undoes either of the above. It works on a lost device, after a fork and during exit.
void detach(Session &session, halide_buffer_t &buffer, bool may_cache);

/// Rejects: a buffer that is not on this device, that was lost, or that has outgrown its memory.
Placement placement_of(Session &session, const halide_buffer_t &buffer);

}  // namespace lanewise::runtime
