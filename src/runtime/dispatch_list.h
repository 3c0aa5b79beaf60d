#pragma once

#include <array>
#include <vector>

#include "runtime/device.h"
#include "table/kernel_table.h"

namespace lanewise::runtime {

struct Batch;
struct Layout;

/// One vkCmdDispatch, with all that it binds.
struct Dispatch {
    VkPipeline pipeline;
    const Layout *layout;
    std::array<uint32_t, table::push_constant_words> words;
    std::array<uint32_t, 3> blocks;
};

/// Dispatches that wait to be recorded. Each has an epoch, and those of one epoch may overlap.
///
/// A pipeline that builds two pyramids launches `a1 a2 a3 b1 b2 b3`, where each level needs the one
/// before. In that order it would take four barriers. By epochs it is `a1 b1 | a2 b2 | a3 b3`.
class DispatchList {
public:
    explicit DispatchList(const Device &device) : device_(device) {}

    /// If this throws, the list is as it was.
    void add(uint64_t epoch, const Dispatch &dispatch,
             const std::vector<VkDescriptorBufferInfo> &ranges, Batch &batch);

    /// Records the dispatches of one epoch, in the order in which they were added.
    void record(uint64_t epoch, VkCommandBuffer commands);

    void clear();

private:
    struct Entry {
        uint64_t epoch;
        Dispatch dispatch;
        size_t first_range;
        uint32_t range_count;
        VkDescriptorSet set;  // null if the descriptors are pushed
    };

    const VkWriteDescriptorSet *writes_for(const Entry &entry);

    const Device &device_;
    std::vector<Entry> entries_;
    std::vector<VkDescriptorBufferInfo> ranges_;
    std::vector<VkWriteDescriptorSet> writes_;  // as long as the longest entry needs
};

}  // namespace lanewise::runtime
