#include "runtime/pipelines.h"

#include "runtime/loop_canary.h"

#include <array>
#include <functional>

namespace lanewise::runtime {
namespace {

struct FeatureName {
    table::Feature feature;
    const char *name;
};

constexpr std::array<FeatureName, 10> feature_names{{
    {table::Int8, "shaderInt8 (target flag vk_int8)"},
    {table::Int16, "shaderInt16 (target flag vk_int16)"},
    {table::Int64, "shaderInt64 (target flag vk_int64)"},
    {table::Float16, "shaderFloat16 (target flag vk_float16)"},
    {table::Float64, "shaderFloat64 (target flag vk_float64)"},
    {table::Storage8, "storageBuffer8BitAccess (target flag vk_int8)"},
    {table::Storage16, "storageBuffer16BitAccess (target flag vk_int16 or vk_float16)"},
    {table::BufferAtomics64, "shaderBufferInt64Atomics"},
    {table::SharedAtomics64, "shaderSharedInt64Atomics"},
    {table::DotProduct, "shaderIntegerDotProduct (target flag vk_v13)"},
}};

void require_features(const DeviceInfo &device, uint32_t needed) {
    uint32_t missing = needed & ~device.features;
    std::string names;
    for (const auto &[feature, name] : feature_names) {
        if ((missing & feature) != 0) {
            names += (names.empty() ? "" : ", ") + std::string(name);
            missing &= ~feature;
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

void require_version(const DeviceInfo &device, const Items<uint32_t> &spirv) {
    const uint32_t spirv_minor = spirv[1] >> 8 & 0xff;
    const uint32_t vulkan_minor = spirv_minor <= 3 ? 1 : (spirv_minor <= 5 ? 2 : 3);
    if (vulkan_minor > device.vulkan_minor) {
        fail("it needs Vulkan 1.", vulkan_minor, ", but ", device.name, " has 1.",
             device.vulkan_minor, ". Remove vk_v1", vulkan_minor, " from the target");
    }
}

}  // namespace

size_t PipelineCache::HashKey::operator()(const Key &key) const {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char *>(key.data()), key.size() * sizeof(uint32_t)});
}

void PipelineCache::admit(const TableReader &table) {
    if (valid_tables_.count(table.digest()) == 0) {
        table.validate();
        if (valid_tables_.size() >= capacity_) {
            valid_tables_.clear();
        }
        valid_tables_.insert(table.digest());
    }
}

Pipeline &PipelineCache::find(const TableReader &table, const table::Kernel &kernel,
                              const table::Variant &variant, const uint32_t *words) {
    const table::Header &header = table.header();
    const auto place = static_cast<uint32_t>(reinterpret_cast<const char *>(&variant) -
                                             reinterpret_cast<const char *>(&header));
    key_ = {header.digest[0], header.digest[1], place};
    const size_t first_value = key_.size();
    for (const uint32_t word : table[variant.specializations]) {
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

Pipeline PipelineCache::create(const TableReader &table, const table::Kernel &kernel,
                               const table::Variant &variant, const uint32_t *values) {
    const Items<uint32_t> spirv = table[variant.spirv];
    require_features(device_.adapter().info, variant.features);
    require_version(device_.adapter().info, spirv);
    std::vector<uint32_t> watched;
    if (device_.adapter().cuts_loops_short) {
        watched = with_loop_canary(spirv.begin(), spirv.end(), binding_count(kernel));
    }
    const bool has_canary = !watched.empty();
    const uint32_t bindings = binding_count(kernel) + (has_canary ? 1 : 0);
    if (bindings > device_.limits().maxPerStageDescriptorStorageBuffers) {
        fail("it needs ", bindings,
             " storage buffers, one of them to watch its loops, but the limit on ",
             device_.adapter().info.name, " is ",
             device_.limits().maxPerStageDescriptorStorageBuffers,
             " (maxPerStageDescriptorStorageBuffers)");
    }
    const Layout &layout = layout_for(bindings);

    auto code = tagged<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    code.codeSize = (has_canary ? watched.size() : spirv.size()) * sizeof(uint32_t);
    code.pCode = has_canary ? watched.data() : spirv.begin();
    const Owned<VkShaderModule> shader = LANEWISE_VK_CREATE(ShaderModule, device_.handle(), code);

    std::vector<VkSpecializationMapEntry> constants(variant.specializations.count);
    for (uint32_t id = 0; id < constants.size(); id++) {
        constants[id] = {id, id * uint32_t{sizeof(uint32_t)}, sizeof(uint32_t)};
    }
    const VkSpecializationInfo specialization{variant.specializations.count, constants.data(),
                                              constants.size() * sizeof(uint32_t), values};

    auto info = tagged<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    info.stage.module = shader.get();
    info.stage.pName = "main";
    info.stage.pSpecializationInfo = constants.empty() ? nullptr : &specialization;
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
