#include "runtime/descriptors.h"

#include <algorithm>

namespace lanewise::runtime {

VkDescriptorSet DescriptorSets::allocate(VkDescriptorSetLayout layout, uint32_t count) {
    auto pool = std::find_if(pools_.begin(), pools_.end(), [&](const Pool &candidate) {
        return candidate.used + count <= candidate.capacity;
    });
    if (pool == pools_.end()) {
        constexpr uint32_t usual_capacity = 128;
        const uint32_t capacity = std::max(count, usual_capacity);
        const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, capacity},
                                              {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, capacity}};
        auto info =
            tagged<VkDescriptorPoolCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
        info.maxSets = capacity;
        info.poolSizeCount = 2;
        info.pPoolSizes = sizes;
        pool =
            pools_.insert(pool, {LANEWISE_VK_CREATE(DescriptorPool, device_, info), capacity, 0});
    }
    auto info = tagged<VkDescriptorSetAllocateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
    info.descriptorPool = pool->handle.get();
    info.descriptorSetCount = 1;
    info.pSetLayouts = &layout;
    VkDescriptorSet set = VK_NULL_HANDLE;
    LANEWISE_VK(device_, vkAllocateDescriptorSets, device_.handle(), &info, &set);
    pool->used += count;
    return set;
}

void DescriptorSets::reset() {
    for (Pool &pool : pools_) {
        if (pool.used > 0) {
            LANEWISE_VK(device_, vkResetDescriptorPool, device_.handle(), pool.handle.get(), 0);
            pool.used = 0;
        }
    }
}

}  // namespace lanewise::runtime
