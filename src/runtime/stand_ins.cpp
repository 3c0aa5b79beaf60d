// Buffers that are on another device interface, or on another context. Their copies and crops may
// share the handle, so it is left as it is, and the pipeline gets a stand-in that mirrors the
// buffer on its own device.
#include <memory>

#include "runtime/buffers.h"
#include "runtime/copy_plan.h"
#include "runtime/runtime.h"

namespace lanewise::runtime {
namespace {

/// Copies between the device sides of two buffers of one shape. It goes through memory of its own,
/// since their host side may be absent, read-only or in use on another thread.
int copy_between_devices(void *user_context, halide_buffer_t from, halide_buffer_t to) {
    const ByteRange range = byte_range(from);
    const std::unique_ptr<uint8_t[]> scratch(new uint8_t[range.end - range.begin]);
    from.host = to.host = scratch.get() - range.begin;
    from.flags = halide_buffer_flag_device_dirty;
    to.flags = halide_buffer_flag_host_dirty;
    if (const int error = from.device_interface->copy_to_host(user_context, &from)) {
        return error;
    }
    return to.device_interface->copy_to_device(user_context, &to, to.device_interface);
}

/// As in Halide's own pipelines, the device has the data unless the host is marked dirty. A copy of
/// a buffer may look clean after the original was written on the device.
int mirror(void *user_context, const halide_buffer_t &from, halide_buffer_t &to) {
    try {
        const int error = from.host_dirty() ? 0 : copy_between_devices(user_context, from, to);
        if (error == 0) {
            to.flags = from.flags;
        }
        return error;
    } catch (const std::exception &) {
        report_error(user_context, "Lanewise: out of host memory for a copy between devices\n");
        return halide_error_code_out_of_memory;
    }
}

}  // namespace

int make_stand_in(void *user_context, const halide_buffer_t *buffer, halide_buffer_t *stand_in) {
    bool is_needed = false, is_on_host_alone = false;
    {
        Session session(
            user_context);  // another call may be uploading this input for the first time
        *stand_in = *buffer;
        if (buffer->device != 0 && buffer->device_interface == device_interface()) {
            // A constant that is compiled into a library outlives the context that it was first on.
            is_on_host_alone =
                is_orphaned(*buffer) && buffer->host != nullptr && !buffer->device_dirty();
            is_needed = is_on_host_alone || is_on_another_context(session, *buffer);
        } else {
            is_needed = buffer->device != 0;
        }
    }
    stand_in->device = 0;
    stand_in->device_interface = nullptr;
    if (!is_needed) {
        stand_in->flags = 0;
        return halide_error_code_success;
    }
    const halide_device_interface_t *ours = device_interface();
    if (const int error = ours->device_malloc(user_context, stand_in, ours)) {
        return error;
    }
    if (is_on_host_alone) {
        stand_in->set_host_dirty(true);
        return halide_error_code_success;
    }
    const int error = mirror(user_context, *buffer, *stand_in);
    if (error != 0) {
        ours->device_free(user_context, stand_in);
    }
    return error;
}

int write_back(void *user_context, halide_buffer_t *buffer, const halide_buffer_t *stand_in) {
    return stand_in->device != 0 ? mirror(user_context, *stand_in, *buffer) : 0;
}

}  // namespace lanewise::runtime
