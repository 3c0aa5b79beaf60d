#pragma once

#include <list>
#include <map>
#include <memory>

#include "runtime/device.h"
#include "runtime/queue.h"

namespace lanewise::runtime {

struct Slab;

/// A range of a VkBuffer. In a pool, its start and capacity suit every alignment that Vulkan can
/// ask for. An application's range has no slab, may start anywhere, and has no padding.
struct Allocation {
    VkBuffer buffer;
    uint64_t offset;
    uint64_t capacity;
    uint64_t size;    // as requested
    uint8_t *mapped;  // null unless the host may touch it
    Usage usage;      // outlives a release, which orders the next owner after the last
    bool is_shared;   // the application's commands may use it too
    uint32_t owners;
    Slab *slab;
    std::list<Allocation>::iterator position;

    bool is_wrapped() const { return slab == nullptr; }

    /// Whether the host may copy to and from `mapped` once our own commands have run.
    bool allows_direct_copies() const { return mapped != nullptr && !is_shared; }
};

/// The allocations of one capacity, in the order of their release.
struct SizeClass {
    std::list<Allocation> free;
    std::list<Allocation> used;
};

/// One Vulkan allocation, cut into equal parts.
struct Slab {
    Owned<VkDeviceMemory> memory;
    Owned<VkBuffer> buffer;
    uint64_t size = 0;
    SizeClass *size_class = nullptr;
    uint32_t used = 0;
    std::list<Slab>::iterator position;
};

/// Hands out memory of one kind, and keeps a bounded amount of released memory for reuse.
class MemoryPool {
public:
    enum class Kind : uint8_t {
        Buffers,    // on the device; mapped too, where memory is unified
        Staging,    // fast for the host to read and write
        Arguments,  // a few words that the host writes and shaders use
    };

    /// A new slab has room for later buffers too, or else for this one alone.
    enum class Growth : uint8_t { Ample, Least };

    struct Release {
        MemoryPool *pool;
        void operator()(Allocation *allocation) const { pool->release(*allocation); }
    };
    using Lease = std::unique_ptr<Allocation, Release>;

    /// `slabs` counts the Vulkan allocations of all the device's pools.
    MemoryPool(const Device &device, Queue &queue, uint32_t &slabs, Kind kind);

    /// Memory for Buffers may still be in use by earlier commands. Other kinds are idle.
    /// Rejects: a size past the device's limit.
    Lease allocate(uint64_t size, Growth growth = Growth::Ample);

    /// Drops one owner. It makes no Vulkan call.
    void release(Allocation &allocation);

    /// Gives unused slabs back to the driver, oldest first: those over the bound, or all.
    void trim() { trim_to(cache_limit_); }
    void purge() { trim_to(0); }

    /// The most that one allocation for a copy should hold.
    uint64_t window_bytes() const;

    bool has_allocations() const { return !busy_.empty(); }

    /// Bracket the host's use of mapped bytes, in case the memory is not coherent.
    void before_host_access(const Allocation &allocation, uint64_t begin, uint64_t end) const;
    void after_host_write(const Allocation &allocation, uint64_t begin, uint64_t end) const;

private:
    void grow(SizeClass &size_class, uint64_t capacity, Growth growth);
    void trim_to(uint64_t bytes);

    const Device &device_;
    Queue &queue_;
    uint32_t &slabs_;
    Kind kind_;
    uint32_t memory_type_ = 0;
    bool mapped_ = false;
    bool coherent_ = false;
    uint64_t max_size_ = 0;
    uint64_t cache_limit_ = 0;
    uint64_t idle_bytes_ = 0;
    std::map<uint64_t, SizeClass> size_classes_;
    std::list<Slab> busy_;
    std::list<Slab> idle_;  // with no allocation in use, oldest first
};

}  // namespace lanewise::runtime
