#include "runtime/context.h"

namespace lanewise::runtime {

MemoryPool::Lease Context::allocate(MemoryPool &pool, uint64_t size) {
    pool.trim();
    try {
        return pool.allocate(size);
    } catch (const VulkanError &error) {
        // A 32-bit process runs out of addresses to map first.
        const bool exhausted = error.result() == VK_ERROR_OUT_OF_DEVICE_MEMORY ||
                               error.result() == VK_ERROR_OUT_OF_HOST_MEMORY ||
                               error.result() == VK_ERROR_MEMORY_MAP_FAILED ||
                               error.result() == VK_ERROR_TOO_MANY_OBJECTS;
        if (!exhausted || !queue.loss().empty()) {
            throw;
        }
    }
    purge_memory();
    try {
        return pool.allocate(size, MemoryPool::Growth::Least);
    } catch (Error &error) {
        error.prefix("can't allocate ", size, " bytes on ", device.adapter().info.name, ": ");
        throw;
    }
}

void Context::purge_memory() {
    buffers.purge();
    staging.purge();
    arguments.purge();
}

}  // namespace lanewise::runtime
