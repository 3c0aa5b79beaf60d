// The runtime's boundary: Halide's device interface and the functions that pipelines call.
#include <cstring>

#include "runtime/buffers.h"
#include "runtime/copy_plan.h"
#include "runtime/launch.h"
#include "runtime/runtime.h"
#include "runtime/transfer.h"

namespace lanewise::runtime {
namespace {

HalideFunctions halide;

thread_local bool is_preparing = false;

/// Runs `action` in a session, and turns an exception into a Halide error with this `code`.
template <typename Action>
int guarded(void *user_context, halide_error_code_t code, const Action &action) {
    Message message;
    if (attempt(user_context, message, action)) {
        return halide_error_code_success;
    }
    // The lock is free by now, since the application's handler may do anything.
    halide.error(user_context, message.data());
    return code;
}

int device_malloc(void *user_context, halide_buffer_t *buffer) {
    if (buffer->device != 0) {
        return halide_error_code_success;
    }
    return guarded(user_context, halide_error_code_device_malloc_failed,
                   [&](Session &session) { attach_memory(session, *buffer); });
}

int device_free(void *user_context, halide_buffer_t *buffer) {
    const bool may_cache = halide.can_reuse_allocations(user_context);
    return guarded(user_context, halide_error_code_device_free_failed,
                   [&](Session &session) { detach(session, *buffer, may_cache); });
}

int device_sync(void *user_context, halide_buffer_t *buffer) {
    return guarded(user_context, halide_error_code_device_sync_failed, [&](Session &session) {
        Context *context =
            buffer != nullptr ? placement_of(session, *buffer).context : session.open_context();
        if (context != nullptr) {
            session.wait(*context, context->queue.last_recorded());
        }
    });
}

int device_release(void *user_context) {
    return guarded(user_context, halide_error_code_gpu_device_error,
                   [](Session &session) { session.release_device(); });
}

int release_unused(void *user_context) {
    return guarded(user_context, halide_error_code_gpu_device_error, [](Session &session) {
        session.for_each_context([](Context &context) { context.purge_memory(); });
    });
}

int copy_to_host(void *user_context, halide_buffer_t *buffer) {
    return guarded(user_context, halide_error_code_copy_to_host_failed,
                   [&](Session &session) { download(session, *buffer, *buffer); });
}

int copy_to_device(void *user_context, halide_buffer_t *buffer) {
    return guarded(user_context, halide_error_code_copy_to_device_failed,
                   [&](Session &session) { upload(session, *buffer, *buffer); });
}

int device_and_host_malloc(void *user_context, halide_buffer_t *buffer) {
    if (const int error = device_malloc(user_context, buffer)) {
        return error;
    }
    const ByteRange range = byte_range(*buffer);
    // Halide's vector code may read a little past the end of a host allocation.
    constexpr size_t padding = 64;
    void *host = halide.malloc(user_context, range.end - range.begin + padding);
    if (host == nullptr) {
        device_free(user_context, buffer);
        halide.error(user_context, "Lanewise: out of host memory for a buffer\n");
        return halide_error_code_out_of_memory;
    }
    buffer->host = static_cast<uint8_t *>(host) - range.begin;
    return halide_error_code_success;
}

int device_and_host_free(void *user_context, halide_buffer_t *buffer) {
    if (buffer->host != nullptr) {
        halide.free(user_context, buffer->host + byte_range(*buffer).begin);
        buffer->host = nullptr;
    }
    buffer->set_host_dirty(false);
    return device_free(user_context, buffer);
}

int buffer_copy(void *user_context, halide_buffer_t *source,
                const halide_device_interface_t *to_device, halide_buffer_t *destination) {
    const bool from_host = source->host != nullptr && (source->device == 0 || source->host_dirty());
    const bool is_foreign = source->device != 0 && source->device_interface != device_interface();
    if (is_foreign && !from_host && (source->host == nullptr || source->device_dirty())) {
        // On this answer Halide goes by way of host memory.
        return halide_error_code_incompatible_device_interface;
    }
    return guarded(user_context, halide_error_code_device_buffer_copy_failed,
                   [&](Session &session) {
                       if (to_device == nullptr) {
                           download(session, *source, *destination);
                       } else if (from_host || is_foreign) {
                           upload(session, *source, *destination);
                       } else if (source != destination) {
                           copy_on_device(session, *source, *destination);
                       }
                   });
}

int device_crop(void *user_context, const halide_buffer_t *parent, halide_buffer_t *crop) {
    int64_t elements = 0;
    for (int i = 0; i < parent->dimensions; i++) {
        elements += (int64_t{crop->dim[i].min} - parent->dim[i].min) * parent->dim[i].stride;
    }
    return guarded(user_context, halide_error_code_device_crop_failed,
                   [&](Session &session) { attach_view(session, *parent, elements, *crop); });
}

int device_slice(void *user_context, const halide_buffer_t *parent, int dimension, int position,
                 halide_buffer_t *slice) {
    const halide_dimension_t &sliced = parent->dim[dimension];
    const int64_t elements = (int64_t{position} - sliced.min) * sliced.stride;
    return guarded(user_context, halide_error_code_device_crop_failed,
                   [&](Session &session) { attach_view(session, *parent, elements, *slice); });
}

/// The handle is a VkBuffer, which holds the buffer from its first byte on.
int wrap_native(void *user_context, halide_buffer_t *buffer, uint64_t handle) {
    if (buffer->device == 0) {
        buffer->device_interface = nullptr;  // Halide sets it before it asks
    }
    return guarded(
        user_context, halide_error_code_device_wrap_native_failed, [&](Session &session) {
            VkBuffer memory = VK_NULL_HANDLE;  // a pointer or an integer, always of 64 bits
            std::memcpy(&memory, &handle, sizeof handle);
            const ByteRange range = byte_range(*buffer);
            attach_wrapped(session, *buffer, memory, 0, range.end - range.begin);
        });
}

int detach_native(void *user_context, halide_buffer_t *buffer) {
    return guarded(user_context, halide_error_code_device_detach_native_failed,
                   [&](Session &session) {
                       if (buffer->device != 0 && !is_wrapped(*buffer)) {
                           fail("can't detach memory that Lanewise allocated. Use device_free");
                       }
                       detach(session, *buffer, true);
                   });
}

int compute_capability(void *user_context, int *major, int *minor) {
    return guarded(user_context, halide_error_code_gpu_device_error, [&](Session &session) {
        *major = 1;
        *minor = static_cast<int>(session.context().device.adapter().info.vulkan_minor);
    });
}

/// Has the layout of halide_device_interface_impl_t, which Halide's public header only names.
struct Implementation {
    using OnBuffer = int (*)(void *, halide_buffer_t *);

    void (*use_module)() = [] {};
    void (*release_module)() = [] {};
    OnBuffer malloc = device_malloc;
    OnBuffer free = device_free;
    OnBuffer sync = device_sync;
    decltype(&device_release) release = device_release;
    OnBuffer to_host = copy_to_host;
    OnBuffer to_device = copy_to_device;
    OnBuffer malloc_both = device_and_host_malloc;
    OnBuffer free_both = device_and_host_free;
    decltype(&buffer_copy) copy = buffer_copy;
    decltype(&device_crop) crop = device_crop;
    decltype(&device_slice) slice = device_slice;
    OnBuffer release_crop = device_free;
    decltype(&wrap_native) wrap = wrap_native;
    OnBuffer unwrap = detach_native;
};

constexpr Implementation implementation;

}  // namespace

void bind_halide(const HalideFunctions &functions) {
    halide = functions;
    halide.generic.compute_capability = compute_capability;
    halide.generic.impl = reinterpret_cast<const halide_device_interface_impl_t *>(&implementation);
    static halide_device_allocation_pool pool{release_unused, nullptr};
    halide.register_pool(&pool);
}

const halide_device_interface_t *device_interface() {
    return &halide.generic;
}

void report_error(void *user_context, const char *message) {
    halide.error(user_context, message);
}

int prepare_pipelines(int (*call)(void *argument), void *argument) {
    struct Restore {
        bool before = std::exchange(is_preparing, true);
        ~Restore() { is_preparing = before; }  // a JIT pipeline reports an error by throwing
    } const restore;
    return call(argument);
}

int begin_pipeline(void *user_context, const void *table) {
    if (!is_preparing) {
        return halide_error_code_success;
    }
    const int error =
        guarded(user_context, halide_error_code_gpu_device_error, [&](Session &session) {
            session.context().pipelines.prepare(session, TableReader(table));
        });
    return error != 0 ? error : table::only_prepared;
}

int launch(void *user_context, const void *table, int32_t kernel, const int32_t *grid,
           const uint32_t *words, halide_buffer_t *const *buffers, uint32_t *status) {
    return guarded(user_context, halide_error_code_device_run_failed, [&](Session &session) {
        launch_kernel(session, TableReader(table), kernel, grid, words, buffers, status);
    });
}

int flush(void *user_context) {
    return guarded(user_context, halide_error_code_device_run_failed, [](Session &session) {
        if (Context *context = session.open_context()) {
            context->queue.submit();
        }
    });
}

}  // namespace lanewise::runtime
