#include "runtime/memory.h"

#include <algorithm>
#include <vector>

namespace lanewise::runtime {
namespace {

// The most that minStorageBufferOffsetAlignment or nonCoherentAtomSize can be.
constexpr uint64_t granule = 256;

constexpr uint64_t smallest_slab = uint64_t{64} << 10;

constexpr uint64_t mebibytes(uint64_t count) {
    return count << 20;
}

/// The most that a pool keeps for reuse. A GPU that isn't discrete takes its memory from the rest
/// of the system, so there the three pools keep 64 MiB between them.
uint64_t cache_limit(const Device &device, MemoryPool::Kind kind, uint64_t heap) {
    const bool is_discrete = device.adapter().is_discrete();
    if (kind != MemoryPool::Kind::Buffers) {
        return mebibytes(is_discrete ? 128 : kind == MemoryPool::Kind::Staging ? 13 : 1);
    }
    if (const std::optional<uint64_t> wanted = device.settings().cache_mb) {
        return mebibytes(*wanted);
    }
    return is_discrete ? heap / 4 : mebibytes(50);
}

/// Rounds up by at most an eighth, so that buffers of similar sizes can reuse each other's memory.
uint64_t capacity_for(uint64_t size) {
    uint64_t step = granule;
    while (step * 16 <= size) {
        step *= 2;
    }
    return round_up(std::max(size, granule), step);
}

Owned<VkBuffer> create_buffer(const Device &device, MemoryPool::Kind kind, uint64_t size) {
    auto info = tagged<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    info.size = size;
    info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    if (kind == MemoryPool::Kind::Arguments) {
        info.usage |= VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
    }
    return LANEWISE_VK_CREATE(Buffer, device, info);
}

VkMemoryRequirements requirements_of(const Device &device, const Owned<VkBuffer> &buffer) {
    VkMemoryRequirements requirements;
    device.vk.vkGetBufferMemoryRequirements(device.handle(), buffer.get(), &requirements);
    return requirements;
}

/// The properties to look for, best first. Vulkan guarantees a memory type with the last.
std::vector<VkMemoryPropertyFlags> preferences(const Device &device, MemoryPool::Kind kind,
                                               const VkPhysicalDeviceMemoryProperties &memory) {
    constexpr VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    constexpr VkMemoryPropertyFlags visible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
    constexpr VkMemoryPropertyFlags coherent = visible | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    constexpr VkMemoryPropertyFlags cached = visible | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    if (kind == MemoryPool::Kind::Staging) {
        return {cached | coherent, cached, visible};
    }
    if (kind == MemoryPool::Kind::Arguments) {
        return {local | coherent, visible};
    }
    if (!device.settings().direct_copies || device.adapter().is_discrete()) {
        return {local};
    }
    // The host reads uncached memory slowly. Staging avoids that only if some memory is cached.
    const bool staging_gains = std::any_of(
        memory.memoryTypes, memory.memoryTypes + memory.memoryTypeCount,
        [&](const VkMemoryType &type) { return (type.propertyFlags & cached) == cached; });
    if (staging_gains) {
        return {local | cached | coherent, local | cached, local};
    }
    return {local | coherent, local | visible, local};
}

VkMappedMemoryRange mapped_range(const Allocation &allocation, uint64_t begin, uint64_t end) {
    auto range = tagged<VkMappedMemoryRange>(VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE);
    range.memory = allocation.slab->memory.get();
    range.offset = allocation.offset + round_down(begin, granule);
    range.size = round_up(end, granule) - round_down(begin, granule);
    return range;
}

}  // namespace

MemoryPool::MemoryPool(const Device &device, Queue &queue, uint32_t &slabs, Kind kind)
    : device_(device), queue_(queue), slabs_(slabs), kind_(kind) {
    VkPhysicalDeviceMemoryProperties memory;
    device.adapter().instance->vk.vkGetPhysicalDeviceMemoryProperties(device.adapter().handle,
                                                                      &memory);
    // All buffers with the same usage accept the same memory types.
    const uint32_t accepted =
        requirements_of(device, create_buffer(device, kind, granule)).memoryTypeBits;
    for (const VkMemoryPropertyFlags wanted : preferences(device, kind, memory)) {
        for (uint32_t i = 0; i < memory.memoryTypeCount; i++) {
            const VkMemoryType &type = memory.memoryTypes[i];
            if ((accepted >> i & 1) == 0 || (type.propertyFlags & wanted) != wanted) {
                continue;
            }
            const uint64_t heap = memory.memoryHeaps[type.heapIndex].size;
            memory_type_ = i;
            mapped_ = (wanted & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0;
            coherent_ = (type.propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) != 0;
            max_size_ = round_down(std::min(heap, device.adapter().max_buffer_bytes), granule);
            cache_limit_ = cache_limit(device, kind, heap);
            return;
        }
    }
    fail(device.adapter().info.name, " has no memory for storage buffers");
}

MemoryPool::Lease MemoryPool::allocate(uint64_t size, Growth growth) {
    if (size > max_size_) {
        fail("a buffer of ", size, " bytes is too large: the limit on ",
             device_.adapter().info.name, " is ", max_size_,
             " (maxMemoryAllocationSize, maxBufferSize or heap)");
    }
    const uint64_t capacity = std::min(capacity_for(size), max_size_);
    SizeClass &size_class = size_classes_[capacity];
    std::list<Allocation> &free = size_class.free;
    if (free.empty()) {
        grow(size_class, capacity, growth);
    } else if (kind_ != Kind::Buffers && !queue_.has_finished(free.front().usage.last_use)) {
        // Host-visible memory of one size forms a ring, which grows this far rather than wait.
        if ((free.size() + size_class.used.size()) * capacity < cache_limit_ / 2) {
            grow(size_class, capacity, growth);
        } else {
            queue_.wait(free.front().usage.last_use);
        }
    }
    // The newest is the likeliest to be in the device's cache, the oldest to be idle.
    Allocation &allocation = kind_ == Kind::Buffers ? free.back() : free.front();
    size_class.used.splice(size_class.used.end(), free, allocation.position);
    allocation.size = size;
    allocation.is_shared = false;
    allocation.owners = 1;
    Slab &slab = *allocation.slab;
    if (slab.used++ == 0) {
        busy_.splice(busy_.end(), idle_, slab.position);
        idle_bytes_ -= slab.size;
    }
    return Lease(&allocation, {this});
}

uint64_t MemoryPool::window_bytes() const {
    return mebibytes(device_.adapter().is_discrete() ? 16 : 4);
}

void MemoryPool::release(Allocation &allocation) {
    if (--allocation.owners > 0) {
        return;
    }
    Slab &slab = *allocation.slab;
    SizeClass &size_class = *slab.size_class;
    size_class.free.splice(size_class.free.end(), size_class.used, allocation.position);
    if (--slab.used == 0) {
        idle_.splice(idle_.end(), busy_, slab.position);
        idle_bytes_ += slab.size;
    }
}

void MemoryPool::grow(SizeClass &size_class, uint64_t capacity, Growth growth) {
    if (slabs_ >= device_.limits().maxMemoryAllocationCount) {
        // Drivers need not check this.
        throw VulkanError("the check of maxMemoryAllocationCount", VK_ERROR_TOO_MANY_OBJECTS);
    }
    // Each slab doubles its class, which keeps well below the limit on Vulkan allocations.
    const uint64_t held = (size_class.free.size() + size_class.used.size()) * capacity;
    const uint64_t largest = mebibytes(device_.adapter().is_discrete() ? 64 : 4);
    const uint64_t ample = std::clamp(held, smallest_slab, largest) / capacity;
    const uint64_t count = growth == Growth::Least ? 1 : std::max<uint64_t>(ample, 1);

    VkDevice device = device_.handle();
    std::list<Slab> fresh(1);
    Slab &slab = fresh.front();
    slab.position = fresh.begin();
    slab.size = count * capacity;
    slab.size_class = &size_class;
    slab.buffer = create_buffer(device_, kind_, slab.size);

    auto info = tagged<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
    info.allocationSize = requirements_of(device_, slab.buffer).size;
    info.memoryTypeIndex = memory_type_;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    LANEWISE_VK(device_, vkAllocateMemory, device, &info, nullptr, &memory);
    slab.memory = {device, memory, device_.vk.vkFreeMemory};
    LANEWISE_VK(device_, vkBindBufferMemory, device, slab.buffer.get(), memory, 0);
    void *mapped = nullptr;
    if (mapped_) {
        LANEWISE_VK(device_, vkMapMemory, device, memory, 0, VK_WHOLE_SIZE, 0, &mapped);
    }

    std::list<Allocation> parts;
    for (uint64_t offset = 0; offset < slab.size; offset += capacity) {
        Allocation &part = parts.emplace_back();
        part.buffer = slab.buffer.get();
        part.offset = offset;
        part.capacity = capacity;
        part.mapped = mapped_ ? static_cast<uint8_t *>(mapped) + offset : nullptr;
        part.usage.host_visible = mapped_;
        part.slab = &slab;
        part.position = std::prev(parts.end());
    }
    size_class.free.splice(size_class.free.begin(), parts);
    idle_bytes_ += slab.size;
    idle_.splice(idle_.end(), fresh);
    slabs_++;
}

void MemoryPool::trim_to(uint64_t bytes) {
    while (idle_bytes_ > bytes) {
        const Slab &slab = idle_.front();
        std::list<Allocation> &free = slab.size_class->free;
        Serial last_use = 0;
        for (const Allocation &part : free) {
            if (part.slab == &slab) {
                last_use = std::max(last_use, part.usage.last_use);
            }
        }
        queue_.wait(last_use);
        free.remove_if([&](const Allocation &part) { return part.slab == &slab; });
        idle_bytes_ -= slab.size;
        idle_.pop_front();
        slabs_--;
    }
}

void MemoryPool::before_host_access(const Allocation &allocation, uint64_t begin,
                                    uint64_t end) const {
    if (!coherent_) {
        const VkMappedMemoryRange range = mapped_range(allocation, begin, end);
        LANEWISE_VK(device_, vkInvalidateMappedMemoryRanges, device_.handle(), 1, &range);
    }
}

void MemoryPool::after_host_write(const Allocation &allocation, uint64_t begin,
                                  uint64_t end) const {
    if (!coherent_) {
        const VkMappedMemoryRange range = mapped_range(allocation, begin, end);
        LANEWISE_VK(device_, vkFlushMappedMemoryRanges, device_.handle(), 1, &range);
    }
}

}  // namespace lanewise::runtime
