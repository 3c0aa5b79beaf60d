#include "runtime/buffers.h"

#include "runtime/copy_plan.h"

namespace lanewise::runtime {
namespace {

struct Handle {
    std::shared_ptr<const Lifeline> lifeline;
    Allocation *allocation = nullptr;  // valid while the context is in service
    int64_t origin = 0;
    std::shared_ptr<Allocation> wrapped;  // owns `allocation` if no pool does
    Handle *next_spare = nullptr;
};

// Pipelines allocate their intermediates on every call. The session's lock guards this list.
Handle *spare_handles = nullptr;

Handle &handle_of(const halide_buffer_t &buffer) {
    return *reinterpret_cast<Handle *>(static_cast<uintptr_t>(buffer.device));
}

void attach(const Placement &placement, std::shared_ptr<Allocation> wrapped,
            halide_buffer_t &buffer) {
    Handle *handle = spare_handles != nullptr
                         ? std::exchange(spare_handles, spare_handles->next_spare)
                         : new Handle;
    *handle = {placement.context->lifeline, placement.allocation, placement.origin,
               std::move(wrapped), nullptr};
    placement.allocation->owners++;
    buffer.device = reinterpret_cast<uintptr_t>(handle);
    buffer.device_interface = device_interface();
}

}  // namespace

void attach_memory(Session &session, halide_buffer_t &buffer) {
    Context &context = session.context();
    const ByteRange range = byte_range(buffer);
    const MemoryPool::Lease memory = context.allocate(context.buffers, range.end - range.begin);
    attach({&context, memory.get(), -range.begin}, nullptr, buffer);
}

void attach_wrapped(Session &session, halide_buffer_t &buffer, VkBuffer memory, uint64_t offset,
                    uint64_t size) {
    Context &context = session.context();
    const ByteRange range = byte_range(buffer);
    const auto needed = static_cast<uint64_t>(range.end - range.begin);
    if (!context.device.is_adopted()) {
        fail("can't wrap a VkBuffer, because this user_context has a device of Lanewise's own. "
             "Call lanewise_vulkan_adopt first");
    }
    if (buffer.device != 0) {
        fail("can't wrap a VkBuffer in a buffer that has device memory. Free or detach that first");
    }
    if (memory == VK_NULL_HANDLE || size == 0) {
        fail("can't wrap a VkBuffer that is null, or a range of no bytes");
    }
    if (size == VK_WHOLE_SIZE || offset > INT64_MAX || size > INT64_MAX - offset) {
        fail("can't wrap a range without an end, since Vulkan can't be asked for a VkBuffer's "
             "size. Give the range's size in bytes, not VK_WHOLE_SIZE");
    }
    if (size < needed) {
        fail("can't wrap a range of ", size, " bytes: the buffer's shape covers ", needed);
    }
    if (buffer.type.bytes() == 0 || offset % buffer.type.bytes() != 0) {
        fail("can't wrap a range at offset ", offset, ", which is no multiple of the buffer's ",
             buffer.type.bytes(), "-byte elements");
    }
    auto wrapped = std::make_shared<Allocation>();
    wrapped->buffer = memory;
    wrapped->offset = offset;
    wrapped->size = wrapped->capacity = size;
    attach({&context, wrapped.get(), -range.begin}, wrapped, buffer);
}

void attach_view(Session &session, const halide_buffer_t &parent, int64_t elements,
                 halide_buffer_t &view) {
    Placement placement = placement_of(session, parent);
    placement.origin += elements * parent.type.bytes();
    attach(placement, handle_of(parent).wrapped, view);
}

void detach(Session &session, halide_buffer_t &buffer, bool may_cache) {
    if (buffer.device == 0) {
        return;
    }
    Handle &handle = handle_of(buffer);
    Context *context = handle.wrapped == nullptr ? session.context_of(*handle.lifeline) : nullptr;
    Allocation *allocation = handle.allocation;
    handle = {};
    handle.next_spare = std::exchange(spare_handles, &handle);
    buffer.device = 0;
    buffer.device_interface = nullptr;
    if (context != nullptr) {
        context->buffers.release(*allocation);
        try {
            may_cache ? context->buffers.trim() : context->buffers.purge();
        } catch (const Error &) {
            // Halide's buffers assert that freeing succeeds. Those that were lost will report it.
            return;
        }
    }
}

Placement placement_of(Session &session, const halide_buffer_t &buffer) {
    if (buffer.device == 0 || buffer.device_interface != device_interface()) {
        fail("the buffer is not on Lanewise's device");
    }
    const Handle &handle = handle_of(buffer);
    Context *context = session.context_of(*handle.lifeline);
    if (context == nullptr) {
        session.refuse_if_out_of_reach();
        fail("the buffer's device memory was lost when ", handle.lifeline->end,
             ". Call device_free on it, and fill it again");
    }
    const ByteRange range = byte_range(buffer);
    const int64_t begin = handle.origin + range.begin, end = handle.origin + range.end;
    if (begin != end && (begin < 0 || end > static_cast<int64_t>(handle.allocation->size))) {
        fail("the buffer's shape covers bytes ", begin, " to ", end, " of a device allocation of ",
             handle.allocation->size);
    }
    return {context, handle.allocation, handle.origin};
}

bool is_wrapped(const halide_buffer_t &buffer) {
    return handle_of(buffer).wrapped != nullptr;
}

bool is_orphaned(const halide_buffer_t &buffer) {
    return handle_of(buffer).lifeline->was_closed;
}

bool is_on_another_context(Session &session, const halide_buffer_t &buffer) {
    const Lifeline &lifeline = *handle_of(buffer).lifeline;
    const Context *own = session.open_context();
    return lifeline.end.empty() && (own == nullptr || own->lifeline.get() != &lifeline);
}

}  // namespace lanewise::runtime
