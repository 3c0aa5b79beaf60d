#include "runtime/padded_copies.h"

#include <algorithm>

#include "runtime/transfer.h"

namespace lanewise::runtime {

PaddedCopies::PaddedCopies(Context &context, std::vector<BoundBuffer> &buffers)
    : context_(context) {
    for (const BoundBuffer &buffer : buffers) {
        if (buffer.needs_copy()) {
            pad(buffer, buffers);
        }
    }
    if (!copies_.empty() &&
        std::any_of(buffers.begin(), buffers.end(), [](const BoundBuffer &buffer) {
            return buffer.needs_copy() || buffer.origin % buffer.element_bytes != 0;
        })) {
        fail("two of its buffers overlap on the device, and can't both have the alignment that "
             "set_host_alignment promises. Give one of them memory of its own");
    }
}

void PaddedCopies::pad(const BoundBuffer &ragged, std::vector<BoundBuffer> &buffers) {
    Allocation &original = *ragged.allocation;
    ByteRange window = ragged.span;
    const auto overlaps = [&](const BoundBuffer &buffer) {
        return buffer.allocation->buffer == original.buffer && buffer.span.begin < window.end &&
               window.begin < buffer.span.end;
    };
    for (size_t round = 1; round < buffers.size(); round++) {
        for (const BoundBuffer &buffer : buffers) {
            if (overlaps(buffer)) {
                window = {std::min(window.begin, buffer.span.begin),
                          std::max(window.end, buffer.span.end)};
            }
        }
    }

    const int64_t to_align = ragged.must_be_aligned ? ragged.origin : 0;
    const uint64_t lead = static_cast<uint64_t>(window.begin - to_align) % table::range_alignment;
    const uint64_t size = window.end - window.begin;
    Allocation &copy = *copies_.emplace_back(context_.allocate(context_.buffers, lead + size));
    const int64_t shift = static_cast<int64_t>(copy.offset + lead) - window.begin;
    context_.scratch.regions.assign(
        1, {static_cast<uint64_t>(window.begin), copy.offset + lead, size});
    record_copy(context_, original, copy);

    for (BoundBuffer &buffer : buffers) {
        if (!overlaps(buffer)) {
            continue;
        }
        const auto begin = static_cast<uint64_t>(buffer.span.begin);
        if (buffer.is_written && buffer.span.begin != buffer.span.end) {
            written_.push_back(
                {buffer.allocation, &copy, {begin + shift, begin, buffer.span.end - begin}});
        }
        buffer.allocation = &copy;
        buffer.origin += shift;
        buffer.span = {buffer.span.begin + shift, buffer.span.end + shift};
    }
}

void PaddedCopies::copy_back() {
    for (const WrittenSpan &span : written_) {
        context_.scratch.regions.assign(1, span.back);
        record_copy(context_, *span.copy, *span.original);
    }
}

}  // namespace lanewise::runtime
