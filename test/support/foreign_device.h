// A device interface that is not Lanewise's, with memory of its own. It needs no Halide.h.
#pragma once

#include <HalideBuffer.h>
#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <memory>

namespace lanewise::test {

/// While one exists it watches the handles: to use a freed one, or to leak one, fails the test.
class ForeignDevice {
public:
    /// `generic` is any interface of the Halide runtime that is in use.
    explicit ForeignDevice(const halide_device_interface_t *generic) : interface_(*generic) {
        interface_.impl = reinterpret_cast<const halide_device_interface_impl_t *>(&functions_);
        current = this;
    }

    ~ForeignDevice() { EXPECT_EQ(handles_.size(), 0) << "handles were leaked"; }

    const halide_device_interface_t *interface() const { return &interface_; }

    int copies = 0;
    bool copies_fail = false;

private:
    struct Handle {
        std::shared_ptr<std::vector<uint8_t>> memory;
        int64_t origin;
    };

    static inline ForeignDevice *current = nullptr;

    static int attach(halide_buffer_t *buffer, const Handle &handle) {
        buffer->device = current->next_handle_++;
        buffer->device_interface = current->interface();
        current->handles_[buffer->device] = handle;
        return 0;
    }

    static int allocate(void *, halide_buffer_t *buffer) {
        const auto memory = std::make_shared<std::vector<uint8_t>>(buffer->size_in_bytes(), 0xcd);
        return attach(buffer, {memory, buffer->host - buffer->begin()});
    }

    static int release(void *, halide_buffer_t *buffer) {
        EXPECT_EQ(current->handles_.erase(buffer->device), 1) << "a handle was freed twice";
        buffer->device = 0;
        buffer->device_interface = nullptr;
        return 0;
    }

    static int crop(void *, const halide_buffer_t *parent, halide_buffer_t *view) {
        Handle handle = current->handles_.at(parent->device);
        for (int i = 0; i < parent->dimensions; i++) {
            const halide_dimension_t &outer = parent->dim[i];
            handle.origin += (view->dim[i].min - outer.min) * outer.stride * parent->type.bytes();
        }
        return attach(view, handle);
    }

    template <bool to_host>
    static int copy(void *, halide_buffer_t *buffer) {
        current->copies++;
        if (current->copies_fail) {
            return halide_error_code_gpu_device_error;
        }
        const Handle &handle = current->handles_.at(buffer->device);
        const auto view = [&](uint8_t *data) {
            return Halide::Runtime::Buffer<>(buffer->type, data, buffer->dimensions, buffer->dim);
        };
        uint8_t *device = handle.memory->data() + handle.origin;
        view(to_host ? buffer->host : device).copy_from(view(to_host ? device : buffer->host));
        return 0;
    }

    /// The layout of halide_device_interface_impl_t.
    struct Functions {
        using OnBuffer = decltype(&allocate);

        void (*use_module)() = [] {};
        void (*release_module)() = [] {};
        OnBuffer malloc = allocate, free = release, sync = nullptr;
        void *release_device = nullptr;
        OnBuffer to_host = copy<true>, to_device = copy<false>;
        void *malloc_both = nullptr, *free_both = nullptr, *buffer_copy = nullptr;
        decltype(&crop) make_crop = crop;
        void *slice = nullptr;
        OnBuffer release_crop = release;
    };

    Functions functions_;
    halide_device_interface_t interface_;
    std::map<uint64_t, Handle> handles_;
    uint64_t next_handle_ = 1;
};

}  // namespace lanewise::test
