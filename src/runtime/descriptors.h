#pragma once

#include <vector>

#include "runtime/vulkan.h"

namespace lanewise::runtime {

/// The descriptor sets of one batch, for kernels whose descriptors can't be pushed.
class DescriptorSets {
public:
    explicit DescriptorSets(VkDevice device) : device_(device) {}

    /// A set of `count` storage buffers, valid until the next reset.
    VkDescriptorSet allocate(VkDescriptorSetLayout layout, uint32_t count);
    void reset();

private:
    struct Pool {
        Owned<VkDescriptorPool> handle;
        uint32_t capacity;
        uint32_t used;
    };

    VkDevice device_;
    std::vector<Pool> pools_;
};

}  // namespace lanewise::runtime
