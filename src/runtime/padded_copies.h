#pragma once

#include "runtime/context.h"

namespace lanewise::runtime {

/// A kernel reaches bytes and halves through the whole word that holds them. Where an application's
/// range starts or ends inside such a word, the kernel therefore gets a padded copy on the device.
/// So it does for a buffer that was promised to be aligned, but is not on the device.
/// Vulkan's copy commands are exact to the byte.
class PaddedCopies {
public:
    /// Records the copies in, and points `buffers` at them. Buffers that overlap share one copy,
    /// so that the kernel still sees one memory.
    PaddedCopies(Context &context, std::vector<BoundBuffer> &buffers);

    /// Records the copies back, of those buffers that are written.
    void copy_back();

private:
    struct WrittenSpan {
        Allocation *original;
        Allocation *copy;
        VkBufferCopy back;
    };

    void pad(const BoundBuffer &ragged, std::vector<BoundBuffer> &buffers);

    Context &context_;
    std::vector<MemoryPool::Lease> copies_;
    std::vector<WrittenSpan> written_;
};

}  // namespace lanewise::runtime
