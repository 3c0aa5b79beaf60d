#include "printers/stand_in_device.h"

#include "ir/halide.h"

namespace lanewise::test {
namespace {

int attach(halide_buffer_t *buffer, const DeviceHandle &handle) {
    buffer->device = reinterpret_cast<uint64_t>(new DeviceHandle(handle));
    buffer->device_interface = stand_in_interface();
    return 0;
}

int detach(void * /*context*/, halide_buffer_t *buffer) {
    delete &handle_of(buffer);
    buffer->device = 0;
    buffer->device_interface = nullptr;
    return 0;
}

/// Like Halide's runtimes, it rounds up to whole words and no further.
int allocate(void * /*context*/, halide_buffer_t *buffer) {
    const size_t bytes = align_up<size_t>(buffer->size_in_bytes(), 4);
    return buffer->device != 0 ? 0 : attach(buffer, {new std::string(bytes, '\xcd'), 0});
}

int deallocate(void *context, halide_buffer_t *buffer) {
    if (buffer->device == 0) {
        return 0;
    }
    delete handle_of(buffer).memory;
    return detach(context, buffer);
}

Runtime::Buffer<> elements_of(const halide_buffer_t *buffer, bool on_device) {
    void *first = on_device ? handle_of(buffer).memory->data() + handle_of(buffer).offset
                            : (void *)buffer->host;
    return Runtime::Buffer<>(buffer->type, first, buffer->dimensions, buffer->dim);
}

int crop_at(const halide_buffer_t *whole, halide_buffer_t *part, int64_t elements) {
    const DeviceHandle &handle = handle_of(whole);
    return attach(part, {handle.memory, handle.offset + elements * whole->type.bytes()});
}

/// Halide's halide_device_interface_impl_t, as far as pipelines on one device need it.
struct StandInDevice {
    using OnBuffer = int (*)(void *, halide_buffer_t *);

    void (*use_module)() = [] {};
    void (*release_module)() = [] {};
    OnBuffer malloc = allocate;
    OnBuffer free = deallocate;
    OnBuffer sync = [](void *, halide_buffer_t *) { return 0; };
    int (*release)(void *) = nullptr;
    OnBuffer to_host = [](void *, halide_buffer_t *buffer) {
        elements_of(buffer, false).copy_from(elements_of(buffer, true));
        return 0;
    };
    OnBuffer to_device = [](void *, halide_buffer_t *buffer) {
        elements_of(buffer, true).copy_from(elements_of(buffer, false));
        return 0;
    };
    OnBuffer malloc_both = [](void *context, halide_buffer_t *buffer) {
        buffer->host =
            static_cast<uint8_t *>(halide_runtime().malloc(context, buffer->size_in_bytes()));
        return allocate(context, buffer);
    };
    OnBuffer free_both = [](void *context, halide_buffer_t *buffer) {
        if (buffer->host) {
            halide_runtime().free(context, std::exchange(buffer->host, nullptr));
        }
        return deallocate(context, buffer);
    };
    int (*copy)(void *, halide_buffer_t *, const halide_device_interface_t *, halide_buffer_t *) =
        [](void *, halide_buffer_t *from, const halide_device_interface_t *interface,
           halide_buffer_t *to) {
            const bool is_on_device = from->device != 0 && !(from->host_dirty() && from->host);
            elements_of(to, interface != nullptr).copy_from(elements_of(from, is_on_device));
            return 0;
        };
    int (*crop)(void *, const halide_buffer_t *, halide_buffer_t *) =
        [](void *, const halide_buffer_t *whole, halide_buffer_t *part) {
            int64_t elements = 0;
            for (int i = 0; i < whole->dimensions; i++) {
                elements += int64_t{part->dim[i].min - whole->dim[i].min} * whole->dim[i].stride;
            }
            return crop_at(whole, part, elements);
        };
    int (*slice)(void *, const halide_buffer_t *, int, int,
                 halide_buffer_t *) = [](void *, const halide_buffer_t *whole, int i, int position,
                                         halide_buffer_t *part) {
        return crop_at(whole, part, int64_t{position - whole->dim[i].min} * whole->dim[i].stride);
    };
    OnBuffer release_crop = detach;
};

}  // namespace

const runtime::HalideFunctions &halide_runtime() {
    static const JITModule shared =
        JITSharedRuntime::get(nullptr, get_host_target().with_feature(Target::JIT)).front();
#define COMPILED(function)                                                                         \
    reinterpret_cast<decltype(&::function)>(shared.find_symbol_by_name(#function).address)
    static const runtime::HalideFunctions functions = LANEWISE_HALIDE_FUNCTIONS(COMPILED);
#undef COMPILED
    return functions;
}

const halide_device_interface_t *stand_in_interface() {
    static const StandInDevice device;
    static halide_device_interface_t table = halide_runtime().generic;
    table.impl = reinterpret_cast<const halide_device_interface_impl_t *>(&device);
    return &table;
}

DeviceHandle &handle_of(const halide_buffer_t *buffer) {
    return *reinterpret_cast<DeviceHandle *>(buffer->device);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace lanewise::test
