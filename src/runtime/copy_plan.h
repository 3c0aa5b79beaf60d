// Buffer shapes as byte offsets. An offset is measured from the element at a buffer's mins.
#pragma once

#include <HalideRuntime.h>

#include <array>
#include <cstdint>

namespace lanewise::runtime {

struct ByteRange {
    int64_t begin;
    int64_t end;
};

/// From a buffer's lowest byte to past its highest; {0, 0} if it has no elements.
/// Rejects: a shape too large to measure.
ByteRange byte_range(const halide_buffer_t &buffer);

/// Bytes that are contiguous in both buffers of a copy.
struct Run {
    int64_t source;
    int64_t destination;
    uint64_t size;
};

/// Steps through the runs of a copy, each as long as the two layouts allow.
class CopyCursor {
public:
    enum class Order : uint8_t { BySource, ByDestination };

    /// Covers the elements that both buffers have, as Halide's own copies do, by rising address on
    /// the side that `order` names. Rejects: a source of another element size or rank.
    CopyCursor(const halide_buffer_t &source, const halide_buffer_t &destination, Order order);

    bool done() const { return done_; }

    /// What is left of the current run.
    Run run() const { return {source_ + taken_, destination_ + taken_, size_ - taken_}; }

    /// Needs: `bytes` is at most `run().size`.
    void advance(uint64_t bytes);

private:
    struct Loop {
        int64_t extent;
        int64_t source_stride;
        int64_t destination_stride;
        int64_t index;
    };

    // Each loop at least doubles a copy. They are kept in place, so that a copy allocates nothing.
    static constexpr size_t max_loops = 48;

    std::array<Loop, max_loops> loops_{};  // innermost first
    size_t first_loop_ = 0;                // those before it are part of a run
    size_t loop_count_ = 0;
    int64_t source_ = 0;
    int64_t destination_ = 0;
    uint64_t size_ = 0;
    int64_t taken_ = 0;
    bool done_ = false;
};

/// Like memcpy, on several threads when the size repays starting them.
void copy_bytes(uint8_t *destination, const uint8_t *source, uint64_t size);

}  // namespace lanewise::runtime
