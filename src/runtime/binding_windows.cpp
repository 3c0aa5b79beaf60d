#include "runtime/binding_windows.h"

#include <algorithm>

namespace lanewise::runtime {

void BindingWindows::bind_bytes(size_t index, ByteRange bytes) {
    const BoundBuffer &buffer = scratch_.buffers[index];
    const Allocation &memory = *buffer.allocation;
    const uint64_t alignment = std::max<uint64_t>(device_.limits().minStorageBufferOffsetAlignment,
                                                  table::range_alignment);
    const uint64_t begin = round_down(bytes.begin, alignment);
    // No range may be empty, and one of an application's may have no padding.
    const uint64_t end =
        std::min(round_up(std::max(bytes.end, bytes.begin + 1), table::range_alignment),
                 memory.offset + memory.capacity);
    scratch_.ranges[buffer.binding] = {memory.buffer, begin, end - begin};
    scratch_.words[table::first_offset_word + index] =
        static_cast<uint32_t>((buffer.origin - static_cast<int64_t>(begin)) / buffer.element_bytes);
}

void BindingWindows::bind_whole() {
    for (size_t i = 0; i < scratch_.buffers.size(); i++) {
        bind_bytes(i, scratch_.buffers[i].span);
    }
}

const BoundBuffer *BindingWindows::bind(const Part &part) {
    std::copy(part.first.begin(), part.first.end(), &scratch_.words[table::first_block_word]);
    bind_whole();
    const BoundBuffer *largest = nullptr;
    for (size_t i = 0; i < scratch_.buffers.size(); i++) {
        const BoundBuffer &buffer = scratch_.buffers[i];
        if (!is_too_large(buffer)) {
            continue;
        }
        if (largest == nullptr) {  // before any offset word has changed
            evaluate_terms(kernel_.terms, scratch_.words.data(), part, threads_, scratch_.terms);
        }
        if (const std::optional<uint32_t> term = kernel_.bindings[buffer.binding].index_term) {
            const auto whole_begin = static_cast<int64_t>(scratch_.ranges[buffer.binding].offset);
            const auto byte_of = [&](double index) {
                return std::clamp(whole_begin + static_cast<int64_t>(index) * buffer.element_bytes,
                                  buffer.span.begin, buffer.span.end - buffer.element_bytes);
            };
            const Interval indices = scratch_.terms[*term].hull();
            bind_bytes(i,
                       {byte_of(indices.lowest), byte_of(indices.highest) + buffer.element_bytes});
        }
        if (largest == nullptr || bound_bytes(buffer) > bound_bytes(*largest)) {
            largest = &buffer;
        }
    }
    return largest;
}

void BindingWindows::split_to_fit(std::vector<Part> &parts) {
    bind_whole();
    bool all_fit = true;
    for (const BoundBuffer &buffer : scratch_.buffers) {
        all_fit &= !is_too_large(buffer);
        if (bound_bytes(buffer) / buffer.element_bytes > uint64_t{INT32_MAX} + 1) {
            fail("buffer ", kernel_.bindings[buffer.binding].name, ": it spans ",
                 bound_bytes(buffer) / buffer.element_bytes,
                 " elements, but a kernel's indices have 32 bits. Run the pipeline on crops of it");
        }
    }
    if (all_fit) {
        return;
    }
    const uint64_t limit = device_.limits().maxStorageBufferRange;
    const auto largest_window = [&](const Part &part) { return bound_bytes(*bind(part)); };
    if (const Part *stubborn = halve_until_within(limit, largest_window, parts)) {
        const BoundBuffer &buffer = *bind(*stubborn);
        fail("buffer ", kernel_.bindings[buffer.binding].name, ": it needs ", bound_bytes(buffer),
             " bytes in one binding, but the limit on ", device_.adapter().info.name, " is ", limit,
             " (maxStorageBufferRange). A launch in parts does not help, since a few blocks may "
             "reach across that much. Keep each block to nearby elements, or run the pipeline on "
             "crops");
    }
}

}  // namespace lanewise::runtime
