#include "runtime/dispatch_list.h"

#include "runtime/pipeline.h"
#include "runtime/queue.h"

namespace lanewise::runtime {

void DispatchList::add(uint64_t epoch, const Dispatch &dispatch,
                       const std::vector<VkDescriptorBufferInfo> &ranges, Batch &batch) {
    Entry entry{epoch, dispatch, ranges_.size(), static_cast<uint32_t>(ranges.size()),
                VK_NULL_HANDLE};
    ranges_.insert(ranges_.end(), ranges.begin(), ranges.end());
    writes_.resize(std::max(writes_.size(), ranges.size()));
    if (!ranges.empty() && !dispatch.layout->pushes_descriptors) {
        entry.set = batch.descriptor_sets.allocate(dispatch.layout->set.get(), entry.range_count);
        device_.vk.vkUpdateDescriptorSets(device_.handle(), entry.range_count, writes_for(entry), 0,
                                          nullptr);
    }
    entries_.push_back(entry);
}

void DispatchList::record(uint64_t epoch, VkCommandBuffer commands) {
    for (const Entry &entry : entries_) {
        if (entry.epoch != epoch) {
            continue;
        }
        const Dispatch &dispatch = entry.dispatch;
        const VkPipelineLayout layout = dispatch.layout->pipeline.get();
        device_.vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, dispatch.pipeline);
        if (entry.set != VK_NULL_HANDLE) {
            device_.vk.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0,
                                               1, &entry.set, 0, nullptr);
        } else if (entry.range_count > 0) {
            device_.vk.vkCmdPushDescriptorSetKHR(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout,
                                                 0, entry.range_count, writes_for(entry));
        }
        device_.vk.vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                      sizeof dispatch.words, dispatch.words.data());
        device_.vk.vkCmdDispatch(commands, dispatch.blocks[0], dispatch.blocks[1],
                                 dispatch.blocks[2]);
    }
}

void DispatchList::clear() {
    entries_.clear();
    ranges_.clear();
}

const VkWriteDescriptorSet *DispatchList::writes_for(const Entry &entry) {
    for (uint32_t i = 0; i < entry.range_count; i++) {
        writes_[i] = tagged<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
        writes_[i].dstSet = entry.set;
        writes_[i].dstBinding = i;
        writes_[i].descriptorCount = 1;
        writes_[i].descriptorType = entry.dispatch.layout->types[i];
        writes_[i].pBufferInfo = &ranges_[entry.first_range + i];
    }
    return writes_.data();
}

}  // namespace lanewise::runtime
