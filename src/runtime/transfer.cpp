#include "runtime/transfer.h"

#include <algorithm>
#include <optional>

#include "runtime/buffers.h"
#include "runtime/copy_plan.h"

namespace lanewise::runtime {
namespace {

using Order = CopyCursor::Order;

// A large copy goes through staging memory in windows, so that the device moves one while the
// host fills or drains another.
constexpr size_t windows_in_flight = 3;
constexpr size_t max_regions = 1024;

// Moving a gap of this many bytes along with its neighbours is cheaper than another region.
constexpr int64_t max_gap = 64;

/// The part of a copy that one piece of staging memory holds.
struct Window {
    uint64_t size = 0;
    bool has_gaps = false;
};

/// Lays out the next window, moving `cursor` past it. `regions` gets the copies from the device
/// to staging memory, and `visit(run, staged)` is told where in staging memory each run goes.
template <typename Visit>
Window next_window(CopyCursor &cursor, int64_t Run::*device_side, const Placement &device,
                   std::vector<VkBufferCopy> &regions, const Visit &visit) {
    const int64_t origin = static_cast<int64_t>(device.allocation->offset) + device.origin;
    const uint64_t window_bytes = device.context->staging.window_bytes();
    Window window;
    regions.clear();
    int64_t previous_end = 0;
    while (!cursor.done() && window.size + max_gap < window_bytes) {
        Run run = cursor.run();
        const int64_t start = origin + run.*device_side;
        int64_t gap = start - previous_end;
        if (regions.empty() || gap < 0 || gap > max_gap) {
            // Regions of one command must not overlap, which rising addresses rule out.
            if (regions.size() == max_regions || gap < 0) {
                break;
            }
            regions.push_back({static_cast<uint64_t>(start), window.size, 0});
            gap = 0;
        }
        run.size = std::min(run.size, window_bytes - window.size - gap);
        visit(run, window.size + gap);
        regions.back().size += gap + run.size;
        window.size += gap + run.size;
        window.has_gaps |= gap > 0;
        previous_end = start + static_cast<int64_t>(run.size);
        cursor.advance(run.size);
    }
    return window;
}

/// Staging memory for one window of a copy.
class StagedWindow {
public:
    /// Takes the next window from `cursor`.
    StagedWindow(Context &context, CopyCursor &cursor, int64_t Run::*device_side, Placement device)
        : context_(context), start_(cursor), device_side_(device_side), device_(device),
          window_(
              next_window(cursor, device_side, device, regions(), [](const Run &, uint64_t) {})),
          memory_(context.allocate(context.staging, window_.size)) {
        place_regions();
    }

    bool has_gaps() const { return window_.has_gaps; }

    /// Needs: no other window has been laid out since this one.
    void start_fetch() { record_copy(context_, *device_.allocation, *memory_); }

    void finish_fetch() {
        context_.queue.wait(memory_->usage.last_write);
        context_.staging.before_host_access(*memory_, 0, window_.size);
    }

    void drain(uint8_t *host) {
        next_window(start_, device_side_, device_, regions(), [&](const Run &run, uint64_t staged) {
            copy_bytes(host + run.destination, memory_->mapped + staged, run.size);
        });
    }

    void fill_and_send(const uint8_t *host) {
        next_window(start_, device_side_, device_, regions(), [&](const Run &run, uint64_t staged) {
            copy_bytes(memory_->mapped + staged, host + run.source, run.size);
        });
        context_.staging.after_host_write(*memory_, 0, window_.size);
        place_regions();
        for (VkBufferCopy &region : regions()) {
            std::swap(region.srcOffset, region.dstOffset);
        }
        record_copy(context_, *memory_, *device_.allocation);
    }

private:
    std::vector<VkBufferCopy> &regions() { return context_.scratch.regions; }

    void place_regions() {
        for (VkBufferCopy &region : regions()) {
            region.dstOffset += memory_->offset;
        }
    }

    Context &context_;
    CopyCursor start_;
    int64_t Run::*device_side_;
    Placement device_;
    Window window_;
    MemoryPool::Lease memory_;
};

void copy_runs(CopyCursor &cursor, const uint8_t *source, uint8_t *destination) {
    while (!cursor.done()) {
        const Run run = cursor.run();
        copy_bytes(destination + run.destination, source + run.source, run.size);
        cursor.advance(run.size);
    }
}

/// The bytes of its allocation that a buffer spans.
ByteRange span_of(const halide_buffer_t &buffer, const Placement &placement) {
    const ByteRange range = byte_range(buffer);
    return {placement.origin + range.begin, placement.origin + range.end};
}

/// Waits for the batch that `serial` names, mostly without the lock. Other threads may move
/// `serial` on meanwhile, by using another part of the allocation.
void wait_for(Session &session, Context &context, const Serial &serial) {
    session.wait(context, serial);
    context.queue.wait(serial);
}

/// The application's next submission has to come after a copy that involves its memory.
void submit_if_wrapped(const Placement &placement) {
    if (placement.allocation->is_wrapped()) {
        placement.context->queue.submit();
    }
}

void require_host(const halide_buffer_t &buffer) {
    if (buffer.host == nullptr) {
        fail("can't copy between the host and the device: the buffer has no host memory");
    }
}

void copy_through_host(Session &session, const halide_buffer_t &source,
                       const halide_buffer_t &destination) {
    std::vector<halide_dimension_t> overlap(destination.dim,
                                            destination.dim + destination.dimensions);
    for (size_t i = 0; i < overlap.size(); i++) {
        const halide_dimension_t &from = source.dim[i];
        halide_dimension_t &to = overlap[i];
        const int64_t end = std::min(int64_t{from.min} + from.extent, int64_t{to.min} + to.extent);
        to.min = std::max(from.min, to.min);
        to.extent = static_cast<int32_t>(end - to.min);
    }
    halide_buffer_t between = destination;
    between.dim = overlap.data();
    const ByteRange range = byte_range(between);
    std::vector<uint8_t> bytes(range.end - range.begin);
    between.host = bytes.data() - range.begin;
    download(session, source, between);
    upload(session, between, destination);
}

}  // namespace

void record_copy(Context &context, Allocation &source, Allocation &destination) {
    const std::vector<VkBufferCopy> &regions = context.scratch.regions;
    const std::array<MemoryAccess, 2> accesses{
        {{&context.usage_of(source), false}, {&context.usage_of(destination), true}}};
    VkCommandBuffer commands = context.queue.begin_copy(accesses.data(), accesses.size());
    context.device.vk.vkCmdCopyBuffer(commands, source.buffer, destination.buffer,
                                      static_cast<uint32_t>(regions.size()), regions.data());
    uint64_t bytes = 0;
    for (const VkBufferCopy &region : regions) {
        bytes += region.size;
    }
    context.queue.end_command(bytes);
}

void upload(Session &session, const halide_buffer_t &source, const halide_buffer_t &destination) {
    const Placement device = placement_of(session, destination);
    CopyCursor cursor(source, destination, Order::ByDestination);
    if (cursor.done()) {
        return;
    }
    require_host(source);
    Context &context = *device.context;
    Allocation &memory = *device.allocation;
    if (memory.allows_direct_copies()) {
        wait_for(session, context, memory.usage.last_use);
        const ByteRange span = span_of(destination, device);
        context.buffers.before_host_access(memory, span.begin, span.end);
        copy_runs(cursor, source.host, memory.mapped + device.origin);
        context.buffers.after_host_write(memory, span.begin, span.end);
        return;
    }
    while (!cursor.done()) {
        StagedWindow window(context, cursor, &Run::destination, device);
        if (window.has_gaps()) {
            // The gaps are written too, so they must hold what is on the device now.
            window.start_fetch();
            window.finish_fetch();
        }
        window.fill_and_send(source.host);
    }
    submit_if_wrapped(device);
    context.staging.trim();
}

void download(Session &session, const halide_buffer_t &source, const halide_buffer_t &destination) {
    const Placement device = placement_of(session, source);
    CopyCursor cursor(source, destination, Order::BySource);
    if (cursor.done()) {
        return;
    }
    require_host(destination);
    Context &context = *device.context;
    Allocation &memory = *device.allocation;
    if (memory.allows_direct_copies()) {
        wait_for(session, context, memory.usage.last_write);
        const ByteRange span = span_of(source, device);
        context.buffers.before_host_access(memory, span.begin, span.end);
        copy_runs(cursor, memory.mapped + device.origin, destination.host);
        return;
    }
    if (const Serial write = context.usage_of(memory).last_write;
        write <= context.queue.last_submitted()) {
        session.wait(context, write);  // the long wait, which need not hold the lock
    }
    std::array<std::optional<StagedWindow>, windows_in_flight> ring;
    for (size_t started = 0, drained = 0; !cursor.done() || drained < started; drained++) {
        for (; !cursor.done() && started < drained + ring.size(); started++) {
            ring[started % ring.size()]
                .emplace(context, cursor, &Run::source, device)
                .start_fetch();
        }
        std::optional<StagedWindow> &oldest = ring[drained % ring.size()];
        oldest->finish_fetch();
        oldest->drain(destination.host);
        oldest.reset();
    }
    context.staging.trim();
}

void copy_on_device(Session &session, const halide_buffer_t &source,
                    const halide_buffer_t &destination) {
    const Placement from = placement_of(session, source);
    const Placement to = placement_of(session, destination);
    CopyCursor cursor(source, destination, Order::ByDestination);
    if (cursor.done()) {
        return;
    }
    const auto in_vk_buffer = [](const halide_buffer_t &buffer, Placement placement) {
        placement.origin += static_cast<int64_t>(placement.allocation->offset);
        return span_of(buffer, placement);
    };
    const ByteRange read = in_vk_buffer(source, from);
    const ByteRange written = in_vk_buffer(destination, to);
    const bool may_overlap = from.allocation->buffer == to.allocation->buffer &&
                             read.begin < written.end && written.begin < read.end;
    const bool is_fragmented =
        cursor.run().size < max_gap && destination.number_of_elements() > max_gap * max_regions;
    if (from.context != to.context || may_overlap || is_fragmented) {
        // Vulkan forbids the first two, and would need a region for every few bytes of the third.
        copy_through_host(session, source, destination);
        return;
    }
    Context &context = *to.context;
    std::vector<VkBufferCopy> &regions = context.scratch.regions;
    while (!cursor.done()) {
        regions.clear();
        uint64_t previous_end = 0;
        while (!cursor.done() && regions.size() < max_regions) {
            const Run run = cursor.run();
            const VkBufferCopy region{from.allocation->offset + from.origin + run.source,
                                      to.allocation->offset + to.origin + run.destination,
                                      run.size};
            if (region.dstOffset < previous_end) {
                break;
            }
            regions.push_back(region);
            previous_end = region.dstOffset + region.size;
            cursor.advance(run.size);
        }
        record_copy(context, *from.allocation, *to.allocation);
    }
    submit_if_wrapped(from);
    submit_if_wrapped(to);
}

}  // namespace lanewise::runtime
