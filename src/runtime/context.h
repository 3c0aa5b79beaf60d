#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/memory.h"
#include "runtime/pipelines.h"

namespace lanewise::runtime {

/// Lists that a launch or a copy fills, kept so that the next one need not allocate.
struct Scratch {
    std::vector<uint32_t> words;
    std::vector<MemoryAccess> accesses;
    std::vector<VkDescriptorBufferInfo> ranges;
    std::vector<VkWriteDescriptorSet> descriptors;
    std::vector<VkBufferCopy> regions;
};

/// An open device, and everything that was created on it.
struct Context {
    static constexpr size_t max_pipelines = 2048;

    Context(Adapter adapter, Settings settings) : device(std::move(adapter), std::move(settings)) {}
    Context(const Context &) = delete;
    Context &operator=(const Context &) = delete;
    ~Context();

    /// If the device is out of memory, gives back all that is cached and tries again.
    MemoryPool::Lease allocate(MemoryPool &pool, uint64_t size);
    void purge_memory();

    Device device;
    Queue queue{device};
    uint32_t slabs = 0;
    MemoryPool buffers{device, queue, slabs, MemoryPool::Kind::Buffers};
    MemoryPool staging{device, queue, slabs, MemoryPool::Kind::Staging};
    MemoryPool arguments{device, queue, slabs, MemoryPool::Kind::Arguments};
    PipelineCache pipelines{device, queue, max_pipelines};
    Scratch scratch;

    /// Stays empty unless the context is lost, and then says why. Its buffers share this.
    std::shared_ptr<std::string> loss = std::make_shared<std::string>();
};

/// One call into the runtime, which holds the runtime's lock. A context that was lost is closed
/// when its last session ends, so that a later call starts afresh.
class Session {
public:
    Session();
    Session(const Session &) = delete;
    Session &operator=(const Session &) = delete;
    ~Session();

    /// Opens the device if need be.
    /// Rejects: use during exit, or in a child that was forked after the device was first opened.
    Context &context();

    /// Null if no device is open, or if it may no longer be used.
    Context *open_context();

    /// Waits for a batch, and lets other threads in meanwhile. They may overwrite the Scratch.
    void wait(Serial serial);

    /// Finishes all work and frees what is cached. Closes the device if no buffer is left on it.
    void release_device();

private:
    std::unique_lock<std::mutex> lock_;
};

}  // namespace lanewise::runtime
