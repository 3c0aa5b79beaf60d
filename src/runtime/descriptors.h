#pragma once

#include <vector>

#include "runtime/device.h"

namespace lanewise::runtime {

/// The descriptor sets of one batch, for kernels whose descriptors can't be pushed.
class DescriptorSets {
public:
    explicit DescriptorSets(const Device &device) : device_(device) {}

    /// A set of `count` buffers, at most one of them uniform, that is valid until the next reset.
    VkDescriptorSet allocate(VkDescriptorSetLayout layout, uint32_t count);
    void reset();

private:
    struct Pool {
        Owned<VkDescriptorPool> handle;
        uint32_t capacity;
        uint32_t used;
    };

    const Device &device_;
    std::vector<Pool> pools_;
};

}  // namespace lanewise::runtime
