#include "runtime/buffers.h"

#include "runtime/copy_plan.h"

namespace lanewise::runtime {
namespace {

struct Handle {
    Placement placement{};  // valid while `loss` is empty
    std::shared_ptr<const std::string> loss;
    Handle *next_spare = nullptr;
};

// Pipelines allocate their intermediates on every call. The session's lock guards this list.
Handle *spare_handles = nullptr;

Handle &handle_of(const halide_buffer_t &buffer) {
    return *reinterpret_cast<Handle *>(static_cast<uintptr_t>(buffer.device));
}

void attach(const Context &context, Placement placement, halide_buffer_t &buffer) {
    Handle *handle = spare_handles != nullptr
                         ? std::exchange(spare_handles, spare_handles->next_spare)
                         : new Handle;
    *handle = {placement, context.loss, nullptr};
    placement.allocation->owners++;
    buffer.device = reinterpret_cast<uintptr_t>(handle);
    buffer.device_interface = device_interface();
}

}  // namespace

void attach_memory(Session &session, halide_buffer_t &buffer) {
    Context &context = session.context();
    const ByteRange range = byte_range(buffer);
    const MemoryPool::Lease memory = context.allocate(context.buffers, range.end - range.begin);
    attach(context, {memory.get(), -range.begin}, buffer);
}

void attach_view(Session &session, const halide_buffer_t &parent, int64_t elements,
                 halide_buffer_t &view) {
    Placement placement = placement_of(session, parent);
    placement.origin += elements * parent.type.bytes();
    attach(session.context(), placement, view);
}

void detach(Session &session, halide_buffer_t &buffer, bool may_cache) {
    if (buffer.device == 0) {
        return;
    }
    Handle &handle = handle_of(buffer);
    Context *context = handle.loss->empty() ? session.open_context() : nullptr;
    Allocation *allocation = handle.placement.allocation;
    handle = {{}, nullptr, std::exchange(spare_handles, &handle)};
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
    if (!handle.loss->empty()) {
        fail("the buffer's device memory was lost when ", *handle.loss,
             ". Call device_free on it, and fill it again");
    }
    session.context();  // for its checks
    const auto [allocation, origin] = handle.placement;
    const ByteRange range = byte_range(buffer);
    if (range.begin != range.end &&
        (origin + range.begin < 0 || origin + range.end > static_cast<int64_t>(allocation->size))) {
        fail("the buffer's shape covers bytes ", origin + range.begin, " to ", origin + range.end,
             " of a device allocation of ", allocation->size);
    }
    return handle.placement;
}

}  // namespace lanewise::runtime
