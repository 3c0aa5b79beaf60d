// Making one Vulkan pipeline from one variant of a kernel.
#pragma once

#include <map>
#include <vector>

#include "runtime/queue.h"
#include "table/table_reader.h"

namespace lanewise::runtime {

/// The layout of every kernel with the same kinds of bindings.
struct Layout {
    Owned<VkDescriptorSetLayout> set;
    Owned<VkPipelineLayout> pipeline;
    std::vector<VkDescriptorType> types;  // of each binding
    bool pushes_descriptors;
};

class Layouts {
public:
    explicit Layouts(const Device &device) : device_(device) {}

    /// Creates it on first use. It lasts as long as this does.
    const Layout &of(const std::vector<VkDescriptorType> &types);

private:
    const Device &device_;
    std::map<std::vector<VkDescriptorType>, Layout> layouts_;
};

struct Pipeline {
    Owned<VkPipeline> handle;
    const Layout *layout;
    Serial last_use;
    bool has_loop;
    bool has_canary;  // in one more binding, after the kernel's own
};

/// Whether the device has the features, the subgroups and the matrices that `variant` needs.
bool suits(const Adapter &adapter, const VariantInfo &variant);

/// Rejects: blocks of `threads`, x to z, with `shared_bytes`, if the device can't run them.
void check_block_shape(const Device &device, const int32_t *threads, uint32_t shared_bytes);

/// With `set`, and the push constants that every kernel has.
Owned<VkPipelineLayout> create_pipeline_layout(const Device &device, VkDescriptorSetLayout set);

/// Has the driver compile `module`. A `subgroup_size` of zero leaves that to the driver.
Owned<VkPipeline> create_pipeline(const Device &device, const SpirvModule &module,
                                  VkPipelineLayout layout, VkPipelineCache cache,
                                  uint32_t subgroup_size, VkPipelineCreateFlags flags = 0,
                                  VkPipelineShaderStageCreateFlags stage_flags = 0);

/// The quick half of making a pipeline, which needs the runtime's lock, and the slow half.
class PipelineRecipe {
public:
    /// Rejects: a variant that does not suit the device, or has too many bindings for it.
    PipelineRecipe(const Device &device, Layouts &layouts, const TableReader &table,
                   const KernelInfo &kernel, const VariantInfo &variant);

    /// Has the driver compile it, for these specialization values. It needs no lock.
    Pipeline compile(const uint32_t *values, VkPipelineCache cache) const;

private:
    const Device &device_;
    const KernelInfo &kernel_;
    const VariantInfo &variant_;
    std::vector<uint32_t> spirv_;
    SubgroupPlan subgroups_;
    const Layout *layout_;
    bool has_loop_;
    bool has_canary_;
};

}  // namespace lanewise::runtime
