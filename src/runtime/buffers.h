// The device side of a halide_buffer_t: what its `device` field stands for.
#pragma once

#include "runtime/session.h"

namespace lanewise::runtime {

/// Where a buffer is. Its crops and slices share the allocation, and keep it alive.
struct Placement {
    Context *context;  // valid for the session
    Allocation *allocation;
    int64_t origin;  // of the element at the buffer's mins, in bytes from the allocation's start
};

/// Gives `buffer` device memory for its shape.
void attach_memory(Session &session, halide_buffer_t &buffer);

/// Makes `size` bytes of an application's VkBuffer, from `offset` on, the memory of `buffer`.
/// Rejects: a context that has not adopted a device; a range that is too small or misaligned.
void attach_wrapped(Session &session, halide_buffer_t &buffer, VkBuffer memory, uint64_t offset,
                    uint64_t size);

/// Makes `view` share the memory of `parent`, starting `elements` from its origin.
void attach_view(Session &session, const halide_buffer_t &parent, int64_t elements,
                 halide_buffer_t &view);

/// Undoes any of the above. It works on a lost device, after a fork and during exit.
void detach(Session &session, halide_buffer_t &buffer, bool may_cache);

/// Rejects: a buffer that is on no device of ours, that was lost, or that has outgrown its memory.
Placement placement_of(Session &session, const halide_buffer_t &buffer);

// These need a buffer that has device memory on our interface.

bool is_wrapped(const halide_buffer_t &buffer);

/// Whether its context was closed, which took its memory with it.
bool is_orphaned(const halide_buffer_t &buffer);

/// Whether it is on a context that is in service, but is not the session's.
bool is_on_another_context(Session &session, const halide_buffer_t &buffer);

}  // namespace lanewise::runtime
