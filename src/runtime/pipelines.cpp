#include "runtime/pipelines.h"

#include "runtime/loop_canary.h"
#include "table/features.h"

#include <array>
#include <functional>

namespace lanewise::runtime {
namespace {

void require_features(const DeviceInfo &device, uint32_t needed) {
    uint32_t missing = needed & ~device.features;
    std::string names;
    for (const table::FeatureNames &known : table::feature_names) {
        if ((missing & known.feature) != 0) {
            names += (names.empty() ? "" : ", ") + std::string(known.vulkan_name());
            names += known.flag().empty() ? "" : " (target flag " + std::string(known.flag()) + ")";
            missing &= ~known.feature;
        }
    }
    if (missing != 0) {
        fail("it needs a device feature that this runtime does not know. Link the runtime of the "
             "Lanewise that compiled the pipeline");
    }
    if (!names.empty()) {
        fail("it needs features that ", device.name, " lacks: ", names);
    }
}

bool has_subgroup_size(const Adapter &adapter, uint32_t size) {
    return size == 0 || size == adapter.subgroups.usual_size ||
           (size >= adapter.subgroups.least_size && size <= adapter.subgroups.most_size);
}

}  // namespace

bool suits(const Adapter &adapter, const VariantInfo &variant) {
    return (variant.features & ~adapter.info.features) == 0 &&
           has_subgroup_size(adapter, variant.subgroup_size);
}

size_t PipelineCache::HashKey::operator()(const Key &key) const {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char *>(key.data()), key.size() * sizeof(uint32_t)});
}

std::shared_ptr<const std::vector<KernelInfo>> PipelineCache::kernels_of(const TableReader &table) {
    if (const auto known = tables_.find(table.digest()); known != tables_.end()) {
        return known->second;
    }
    auto kernels = std::make_shared<const std::vector<KernelInfo>>(table.read_kernels());
    if (tables_.size() >= capacity_) {
        tables_.clear();
    }
    return tables_[table.digest()] = std::move(kernels);
}

Pipeline &PipelineCache::find(const TableReader &table, const KernelInfo &kernel,
                              const VariantInfo &variant, const uint32_t *words) {
    key_ = {static_cast<uint32_t>(table.digest()), static_cast<uint32_t>(table.digest() >> 32),
            variant.spirv.offset, variant.subgroup_size};
    const size_t first_value = key_.size();
    for (const uint32_t word : variant.specializations) {
        key_.push_back(words[word]);
    }
    if (const auto found = index_.find(key_); found != index_.end()) {
        entries_.splice(entries_.end(), entries_, found->second);
        return found->second->second;
    }
    if (entries_.size() >= capacity_) {
        queue_.wait(entries_.front().second.last_use);
        index_.erase(entries_.front().first);
        entries_.pop_front();
    }
    Entries fresh;
    fresh.emplace_back(key_, create(table, kernel, variant, key_.data() + first_value));
    index_.emplace(key_, fresh.begin());
    entries_.splice(entries_.end(), fresh);
    return entries_.back().second;
}

void PipelineCache::clear() {
    index_.clear();
    entries_.clear();
}

Pipeline PipelineCache::create(const TableReader &table, const KernelInfo &kernel,
                               const VariantInfo &variant, const uint32_t *values) {
    const Adapter &adapter = device_.adapter();
    require_features(adapter.info, variant.features);
    if (!has_subgroup_size(adapter, variant.subgroup_size)) {
        fail("it needs subgroups of ", variant.subgroup_size, " threads, but those of ",
             adapter.info.name, " have ", adapter.subgroups.usual_size);
    }
    std::vector<uint32_t> spirv = table.spirv_of(variant);
    auto bindings = static_cast<uint32_t>(kernel.bindings.size());
    const bool has_canary = adapter.cuts_loops_short && add_loop_canary(spirv, bindings);
    bindings += has_canary ? 1 : 0;
    if (bindings > device_.limits().maxPerStageDescriptorStorageBuffers) {
        fail("it needs ", bindings,
             " storage buffers, one of them to watch its loops, but the limit on ",
             device_.adapter().info.name, " is ",
             device_.limits().maxPerStageDescriptorStorageBuffers,
             " (maxPerStageDescriptorStorageBuffers)");
    }
    const Layout &layout = layout_for(bindings);

    auto code = tagged<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    code.codeSize = spirv.size() * sizeof(uint32_t);
    code.pCode = spirv.data();
    const Owned<VkShaderModule> shader = LANEWISE_VK_CREATE(ShaderModule, device_.handle(), code);

    std::vector<VkSpecializationMapEntry> constants(variant.specializations.size());
    for (uint32_t id = 0; id < constants.size(); id++) {
        constants[id] = {id, id * uint32_t{sizeof(uint32_t)}, sizeof(uint32_t)};
    }
    const VkSpecializationInfo specialization{static_cast<uint32_t>(constants.size()),
                                              constants.data(), constants.size() * sizeof(uint32_t),
                                              values};

    auto info = tagged<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    info.stage.module = shader.get();
    info.stage.pName = "main";
    info.stage.pSpecializationInfo = constants.empty() ? nullptr : &specialization;
    auto subgroups = tagged<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    subgroups.requiredSubgroupSize = variant.subgroup_size;
    if (variant.subgroup_size != 0 && adapter.subgroups.most_size != 0) {
        info.stage.pNext = &subgroups;
    }
    info.layout = layout.pipeline.get();
    VkPipeline pipeline = VK_NULL_HANDLE;
    const VkResult result =
        vkCreateComputePipelines(device_.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
    if (result == VK_ERROR_UNKNOWN) {
        fail("vkCreateComputePipelines failed with VK_ERROR_UNKNOWN. One known cause is tens of "
             "kilobytes of private arrays in each thread: give such a Func "
             "store_in(MemoryType::Heap)");
    }
    check("vkCreateComputePipelines", result);
    return {{device_.handle(), pipeline, vkDestroyPipeline}, &layout, 0, has_canary};
}

const Layout &PipelineCache::layout_for(uint32_t bindings) {
    if (const auto found = layouts_.find(bindings); found != layouts_.end()) {
        return found->second;
    }
    Layout layout{{}, {}, device_.can_push_descriptors(bindings)};

    std::vector<VkDescriptorSetLayoutBinding> buffers(bindings);
    for (uint32_t i = 0; i < bindings; i++) {
        buffers[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT,
                      nullptr};
    }
    auto set = tagged<VkDescriptorSetLayoutCreateInfo>(
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
    if (layout.pushes_descriptors) {
        set.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
    }
    set.bindingCount = bindings;
    set.pBindings = buffers.data();
    layout.set = LANEWISE_VK_CREATE(DescriptorSetLayout, device_.handle(), set);

    const VkPushConstantRange words{VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                    table::push_constant_words * sizeof(uint32_t)};
    auto info = tagged<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    info.setLayoutCount = 1;
    info.pSetLayouts = &layout.set.get();
    info.pushConstantRangeCount = 1;
    info.pPushConstantRanges = &words;
    layout.pipeline = LANEWISE_VK_CREATE(PipelineLayout, device_.handle(), info);
    return layouts_.emplace(bindings, std::move(layout)).first->second;
}

}  // namespace lanewise::runtime
