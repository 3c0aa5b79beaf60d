#include "runtime/copy_plan.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <future>
#include <thread>

#include "runtime/error.h"

namespace lanewise::runtime {
namespace {

bool is_empty(const halide_buffer_t &buffer) {
    return std::any_of(buffer.dim, buffer.dim + buffer.dimensions,
                       [](const halide_dimension_t &dim) { return dim.extent <= 0; });
}

}  // namespace

ByteRange byte_range(const halide_buffer_t &buffer) {
    if (is_empty(buffer)) {
        return {0, 0};
    }
    constexpr int64_t max_elements = int64_t{1} << 56;
    int64_t lowest = 0;
    int64_t highest = 0;
    for (int i = 0; i < buffer.dimensions; i++) {
        const int64_t reach = int64_t{buffer.dim[i].stride} * (buffer.dim[i].extent - 1);
        (reach < 0 ? lowest : highest) += reach;
        if (highest - lowest >= max_elements) {
            fail("a buffer is too large: it spans more than ", max_elements, " elements");
        }
    }
    return {lowest * buffer.type.bytes(), (highest + 1) * buffer.type.bytes()};
}

CopyCursor::CopyCursor(const halide_buffer_t &source, const halide_buffer_t &destination,
                       Order order) {
    const int64_t element = destination.type.bytes();
    if (source.type.bytes() != element || source.dimensions != destination.dimensions) {
        fail("can't copy a buffer of ", source.dimensions, " dimensions and ", source.type.bytes(),
             "-byte elements to one of ", destination.dimensions, " dimensions and ", element,
             "-byte elements");
    }

    const auto ordered_stride = [&](const Loop &loop) {
        return order == Order::BySource ? loop.source_stride : loop.destination_stride;
    };
    for (int i = 0; i < destination.dimensions; i++) {
        const halide_dimension_t &from = source.dim[i];
        const halide_dimension_t &to = destination.dim[i];
        const int64_t first = std::max(from.min, to.min);
        const int64_t extent =
            std::min(int64_t{from.min} + from.extent, int64_t{to.min} + to.extent) - first;
        if (extent <= 0) {
            done_ = true;
            return;
        }
        source_ += (first - from.min) * from.stride * element;
        destination_ += (first - to.min) * to.stride * element;
        if (extent == 1 || to.stride == 0) {
            continue;
        }
        Loop loop{extent, from.stride * element, to.stride * element, 0};
        if (ordered_stride(loop) < 0) {
            source_ += (loop.extent - 1) * loop.source_stride;
            destination_ += (loop.extent - 1) * loop.destination_stride;
            loop = {loop.extent, -loop.source_stride, -loop.destination_stride, 0};
        }
        if (loop_count_ == max_loops) {
            fail("can't copy a buffer with more than ", max_loops,
                 " dimensions of several elements");
        }
        loops_[loop_count_++] = loop;
    }
    std::sort(loops_.begin(), loops_.begin() + loop_count_,
              [&](const Loop &a, const Loop &b) { return ordered_stride(a) < ordered_stride(b); });
    int64_t size = element;
    while (first_loop_ < loop_count_ && loops_[first_loop_].source_stride == size &&
           loops_[first_loop_].destination_stride == size) {
        size *= loops_[first_loop_++].extent;
    }
    size_ = size;
}

void CopyCursor::advance(uint64_t bytes) {
    taken_ += static_cast<int64_t>(bytes);
    if (static_cast<uint64_t>(taken_) < size_) {
        return;
    }
    taken_ = 0;
    for (size_t i = first_loop_; i < loop_count_; i++) {
        Loop &loop = loops_[i];
        const int64_t step = loop.index + 1 < loop.extent ? 1 : -loop.index;
        loop.index += step;
        source_ += step * loop.source_stride;
        destination_ += step * loop.destination_stride;
        if (loop.index != 0) {
            return;
        }
    }
    done_ = true;
}

void copy_bytes(uint8_t *destination, const uint8_t *source, uint64_t size) {
    // One core can't keep up with a PCIe link.
    constexpr uint64_t bytes_per_thread = uint64_t{4} << 20;
    constexpr uint64_t max_threads = 4;
    if (size < 2 * bytes_per_thread) {
        std::memcpy(destination, source, size);
        return;
    }
    static const uint64_t cores = std::max(std::thread::hardware_concurrency(), 1U);
    const uint64_t threads = std::min({size / bytes_per_thread, cores, max_threads});
    const auto copy_share = [=](uint64_t share) {
        const uint64_t begin = size * share / threads;
        std::memcpy(destination + begin, source + begin, size * (share + 1) / threads - begin);
    };
    std::array<std::future<void>, max_threads> helpers;
    for (uint64_t share = 1; share < threads; share++) {
        helpers[share] = std::async(copy_share, share);
    }
    copy_share(0);
    for (uint64_t share = 1; share < threads; share++) {
        helpers[share].get();
    }
}

}  // namespace lanewise::runtime
