#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/bound_buffer.h"
#include "runtime/footprint.h"
#include "runtime/memory.h"
#include "runtime/parts.h"
#include "runtime/pipelines.h"

namespace lanewise::runtime {

/// Lists that a launch or a copy fills, kept so that the next one need not allocate.
struct Scratch {
    std::vector<uint32_t> words;
    std::vector<BoundBuffer> buffers;
    std::vector<Part> parts;
    std::vector<Bounds> terms;
    std::vector<MemoryAccess> accesses;
    std::vector<VkDescriptorBufferInfo> ranges;
    std::vector<VkBufferCopy> regions;
};

struct Context;

/// What a buffer knows of its context, which it may outlive.
struct Lifeline {
    std::weak_ptr<Context> context;
    std::string end;          // empty while the context is in service, and then the reason
    bool was_closed = false;  // on purpose, and after all its work had run
};

/// An open device, and everything that was created on it.
struct Context {
    static constexpr size_t max_pipelines = 2048;

    Context(Adapter adapter, Settings settings, const std::optional<Loan> &loan, uint16_t number)
        : device(std::move(adapter), std::move(settings), loan), number(number) {}
    Context(const Context &) = delete;
    Context &operator=(const Context &) = delete;
    ~Context() { queue.drain(); }

    /// If the device is out of memory, gives back all that is cached and tries again.
    MemoryPool::Lease allocate(MemoryPool &pool, uint64_t size);
    void purge_memory();

    /// Two of an application's ranges may be the same memory, so they all count as one.
    Usage &usage_of(Allocation &allocation) {
        return allocation.is_wrapped() ? wrapped_usage : allocation.usage;
    }

    Device device;
    uint16_t number;  // tells its tickets from those of other contexts
    Queue queue{device};
    uint32_t slabs = 0;
    MemoryPool buffers{device, queue, slabs, MemoryPool::Kind::Buffers};
    MemoryPool staging{device, queue, slabs, MemoryPool::Kind::Staging};
    MemoryPool arguments{device, queue, slabs, MemoryPool::Kind::Arguments};
    PipelineCache pipelines{device, queue, max_pipelines};
    Usage wrapped_usage;
    Scratch scratch;
    std::shared_ptr<Lifeline> lifeline = std::make_shared<Lifeline>();
};

}  // namespace lanewise::runtime
