#include "runtime/pipeline.h"

#include <algorithm>

#include "runtime/loop_canary.h"
#include "runtime/parts.h"
#include "table/features.h"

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

/// Empty if the device has no subgroups that fit.
std::optional<SubgroupPlan> subgroups_for(const Adapter &adapter, const VariantInfo &variant) {
    const uint32_t size = variant.subgroup_size;
    const Subgroups &device = adapter.subgroups;
    if ((variant.features & table::FullSubgroups) != 0) {
        return plan_subgroups(device, variant.fixed_threads[0], variant.least_subgroup_size,
                              variant.product);
    }
    return size == 0 || size == device.usual_size ||
                   (size >= device.least_size && size <= device.most_size)
               ? std::optional(SubgroupPlan{size, {}})
               : std::nullopt;
}

}  // namespace

bool suits(const Adapter &adapter, const VariantInfo &variant) {
    const VkPhysicalDeviceLimits &limits = adapter.properties.limits;
    return (variant.features & ~adapter.info.features) == 0 &&
           static_cast<uint32_t>(variant.fixed_threads[0]) <= limits.maxComputeWorkGroupSize[0] &&
           subgroups_for(adapter, variant);
}

void check_block_shape(const Device &device, const int32_t *threads, uint32_t shared_bytes) {
    const VkPhysicalDeviceLimits &limits = device.limits();
    constexpr std::array<const char *, axes> units{"threads a block in x", "threads a block in y",
                                                   "threads a block in z"};
    for (size_t axis = 0; axis < axes; axis++) {
        device.check_limit(threads[axis], units[axis], limits.maxComputeWorkGroupSize[axis],
                           "maxComputeWorkGroupSize");
    }
    device.check_limit(static_cast<uint64_t>(threads[0]) * threads[1] * threads[2],
                       "threads a block", limits.maxComputeWorkGroupInvocations,
                       "maxComputeWorkGroupInvocations");
    device.check_limit(shared_bytes, "bytes of shared memory", limits.maxComputeSharedMemorySize,
                       "maxComputeSharedMemorySize");
}

Owned<VkPipelineLayout> create_pipeline_layout(const Device &device, VkDescriptorSetLayout set) {
    const VkPushConstantRange words{VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                    table::push_constant_words * sizeof(uint32_t)};
    auto info = tagged<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    info.setLayoutCount = 1;
    info.pSetLayouts = &set;
    info.pushConstantRangeCount = 1;
    info.pPushConstantRanges = &words;
    return LANEWISE_VK_CREATE(PipelineLayout, device, info);
}

Owned<VkPipeline> create_pipeline(const Device &device, const SpirvModule &module,
                                  VkPipelineLayout layout, VkPipelineCache cache,
                                  uint32_t subgroup_size, VkPipelineCreateFlags flags,
                                  VkPipelineShaderStageCreateFlags stage_flags) {
    const std::vector<uint32_t> words = module.words();

    auto code = tagged<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    code.codeSize = words.size() * sizeof(uint32_t);
    code.pCode = words.data();
    const Owned<VkShaderModule> shader = LANEWISE_VK_CREATE(ShaderModule, device, code);

    auto info = tagged<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    info.stage.module = shader.get();
    info.stage.pName = "main";
    info.stage.flags = stage_flags;
    auto subgroups = tagged<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    subgroups.requiredSubgroupSize = subgroup_size;
    if (subgroup_size != 0 && device.adapter().subgroups.most_size != 0) {
        info.stage.pNext = &subgroups;
    }
    info.layout = layout;
    info.flags = flags;
    VkPipeline pipeline = VK_NULL_HANDLE;
    const VkResult result =
        device.vk.vkCreateComputePipelines(device.handle(), cache, 1, &info, nullptr, &pipeline);
    check("vkCreateComputePipelines", result);
    return {device.handle(), pipeline, device.vk.vkDestroyPipeline};
}

PipelineRecipe::PipelineRecipe(const Device &device, Layouts &layouts, const TableReader &table,
                               const KernelInfo &kernel, const VariantInfo &variant)
    : device_(device), kernel_(kernel), variant_(variant), spirv_(table.spirv_of(variant)),
      has_loop_(has_loop(spirv_)), has_canary_(has_loop_ && device.adapter().cuts_loops_short) {
    const Adapter &adapter = device.adapter();
    require_features(adapter.info, variant.features);
    const std::optional<SubgroupPlan> subgroups = subgroups_for(adapter, variant);
    if (!subgroups) {
        fail("it needs subgroups of ", variant.subgroup_size, " threads, but those of ",
             adapter.info.name, " have ", adapter.subgroups.usual_size);
    }
    subgroups_ = *subgroups;
    std::vector<VkDescriptorType> types;
    for (const BindingInfo &binding : kernel.bindings) {
        types.push_back(binding.role == table::Role::Uniforms ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                              : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
    }
    if (has_canary_) {
        types.push_back(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
    }
    device.check_limit(
        std::count(types.begin(), types.end(), VK_DESCRIPTOR_TYPE_STORAGE_BUFFER),
        has_canary_ ? "storage buffers, one of them to watch its loops" : "storage buffers",
        device.limits().maxPerStageDescriptorStorageBuffers, "maxPerStageDescriptorStorageBuffers");
    device.check_limit(types.size(), "buffers", device.limits().maxPerStageResources,
                       "maxPerStageResources");
    layout_ = &layouts.of(types);
}

Pipeline PipelineRecipe::compile(const uint32_t *values, VkPipelineCache cache) const {
    const Adapter &adapter = device_.adapter();
    SpirvModule module(spirv_);
    const bool fuses = device_.settings().fused_multiply_add.value_or(adapter.fuses_multiply_add);
    std::map<uint32_t, uint32_t> constants{{table::fused_multiply_add_id, fuses ? 1 : 0}};
    for (uint32_t id = 0; id < variant_.specializations.size(); id++) {
        constants[id] = values[id];
    }
    for (const auto &[id, value] : subgroups_.constants) {
        constants[static_cast<uint32_t>(id)] = value;
    }
    specialize(module, constants);
    adapter.float_controls.add_to(module,
                                  variant_.float_controls & ~adapter.needless_float_controls);
    if (has_canary_) {
        add_loop_canary(module, static_cast<uint32_t>(layout_->types.size() - 1));
    }
    const VkPipelineShaderStageCreateFlags stage_flags =
        (variant_.features & table::FullSubgroups) != 0
            ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT
            : 0;
    try {
        return {create_pipeline(device_, module, layout_->pipeline.get(), cache, subgroups_.size, 0,
                                stage_flags),
                layout_, 0, has_loop_, has_canary_};
    } catch (const VulkanError &error) {
        // NVIDIA's driver says no more than this.
        constexpr uint32_t suspicious_bytes = 4096;
        if (error.result() == VK_ERROR_UNKNOWN && kernel_.private_bytes >= suspicious_bytes) {
            fail(error.what(), ". The likely cause is Func \"", kernel_.private_func,
                 "\", which takes ", kernel_.private_bytes,
                 " bytes of private memory in each thread. Compute it in smaller pieces, or use "
                 "store_in(MemoryType::Heap)");
        }
        throw;
    }
}

const Layout &Layouts::of(const std::vector<VkDescriptorType> &types) {
    if (const auto found = layouts_.find(types); found != layouts_.end()) {
        return found->second;
    }
    const auto bindings = static_cast<uint32_t>(types.size());
    Layout layout{{}, {}, types, device_.can_push_descriptors(bindings)};

    std::vector<VkDescriptorSetLayoutBinding> buffers(bindings);
    for (uint32_t i = 0; i < bindings; i++) {
        buffers[i] = {i, types[i], 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
    }
    auto set = tagged<VkDescriptorSetLayoutCreateInfo>(
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
    if (layout.pushes_descriptors) {
        set.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
    }
    set.bindingCount = bindings;
    set.pBindings = buffers.data();
    layout.set = LANEWISE_VK_CREATE(DescriptorSetLayout, device_, set);

    layout.pipeline = create_pipeline_layout(device_, layout.set.get());
    return layouts_.emplace(types, std::move(layout)).first->second;
}

}  // namespace lanewise::runtime
