#pragma once

#include "runtime/context.h"

namespace lanewise::runtime {

/// Chooses the range of each buffer that a dispatch binds. That is the whole buffer if the device
/// allows so large a range. Otherwise it is the window that the dispatch's blocks can touch, which
/// the kernel's terms give, and the buffer's offset word makes up for the window's start.
///
/// It works on the buffers in the context's Scratch, and fills in the words and ranges there.
class BindingWindows {
public:
    BindingWindows(Context &context, const KernelInfo &kernel, const int32_t *threads)
        : device_(context.device), scratch_(context.scratch), kernel_(kernel), threads_(threads) {}

    /// Binds every buffer whole, however large it is.
    void bind_whole();

    /// Splits `parts` until each one's windows are within the device's limit.
    /// Rejects: a buffer for which that can't be done.
    void split_to_fit(std::vector<Part> &parts);

    /// Returns the largest window's buffer, or null if all are bound whole.
    const BoundBuffer *bind(const Part &part);

private:
    void bind_bytes(size_t index, ByteRange bytes);
    uint64_t bound_bytes(const BoundBuffer &buffer) const {
        return scratch_.ranges[buffer.binding].range;
    }
    bool is_too_large(const BoundBuffer &buffer) const {
        return bound_bytes(buffer) > device_.limits().maxStorageBufferRange;
    }

    const Device &device_;
    Scratch &scratch_;
    const KernelInfo &kernel_;
    const int32_t *threads_;
};

}  // namespace lanewise::runtime
