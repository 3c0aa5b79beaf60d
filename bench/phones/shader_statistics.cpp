// Usage: shader_statistics ROBUST FLOAT_CONTROLS [MODULE...]
//
// Has the first Vulkan device's driver compile each module, as the runtime would give it to that
// driver. ROBUST is 0 or 1, and FLOAT_CONTROLS is a set of table::FloatControl. The first line of
// the output has the device's features. Each further line has a module's statistics, as NAME=VALUE.
// Fields are separated by tabs.
#include <algorithm>
#include <cstring>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>

#include "runtime/pipeline.h"
#include "runtime/platform.h"
#include "table/kernel_table.h"

namespace {

using namespace lanewise;
using namespace lanewise::runtime;

Loan open_device(const Adapter &adapter, bool is_robust) {
    auto statistics = tagged<VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR);
    statistics.pipelineExecutableInfo = VK_TRUE;
    return {create_device(adapter, is_robust, &statistics,
                          VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME),
            VK_NULL_HANDLE, nullptr, nullptr, nullptr};
}

SpirvModule read_module(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    std::vector<uint32_t> words(bytes.size() / table::word_bytes);
    if (words.size() < 5) {
        fail(path, " is no SPIR-V module");
    }
    std::memcpy(words.data(), bytes.data(), words.size() * table::word_bytes);
    return SpirvModule(words);
}

std::vector<VkDescriptorSetLayoutBinding> bindings_of(const SpirvModule &module) {
    constexpr uint32_t uniform_class = 2;
    std::map<uint32_t, uint32_t> binding_of_variable;
    std::map<uint32_t, VkDescriptorType> types;
    for (const SpirvModule::Instruction &i : module.instructions) {
        if (i[0] == spv::OpDecorate && i[2] == spv::Binding) {
            binding_of_variable[i[1]] = i[3];
        } else if (i[0] == spv::OpVariable && binding_of_variable.count(i[2]) != 0) {
            types[binding_of_variable[i[2]]] = i[3] == uniform_class
                                                   ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                   : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
        }
    }
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    bindings.reserve(types.size());
    for (const auto &[binding, type] : types) {
        bindings.push_back({binding, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr});
    }
    return bindings;
}

void print_statistics(const Device &device, VkPipeline pipeline) {
    const auto query = LANEWISE_LOAD(device.adapter().instance->vk.vkGetDeviceProcAddr,
                                     device.handle(), vkGetPipelineExecutableStatisticsKHR);
    auto which =
        tagged<VkPipelineExecutableInfoKHR>(VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR);
    which.pipeline = pipeline;
    uint32_t count = 0;
    query(device.handle(), &which, &count, nullptr);
    std::vector statistics(count, tagged<VkPipelineExecutableStatisticKHR>(
                                      VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR));
    query(device.handle(), &which, &count, statistics.data());
    for (const VkPipelineExecutableStatisticKHR &statistic : statistics) {
        std::cout << '\t' << statistic.name << '=';
        if (statistic.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR) {
            std::cout << statistic.value.f64;
        } else {
            std::cout << statistic.value.b32;  // the low word of any integer
        }
    }
}

/// A module does not say what its block multiplies, so each subgroup gets one matrix.
std::map<uint32_t, uint32_t> constants_for(const Adapter &adapter) {
    std::map<uint32_t, uint32_t> constants{
        {table::fused_multiply_add_id, adapter.fuses_multiply_add ? 1 : 0}};
    if (!adapter.subgroups.matrices.empty()) {
        const MatrixShape &shape = adapter.subgroups.matrices.front();
        auto id = static_cast<uint32_t>(table::DeviceConstant::MatrixRows);
        for (const uint32_t value : {shape.rows, shape.columns, shape.depth, 1U, 1U, 1U}) {
            constants[id++] = value;
        }
    }
    return constants;
}

void compile(const Device &device, const SpirvModule &module) {
    const std::vector<VkDescriptorSetLayoutBinding> bindings = bindings_of(module);
    auto set_info = tagged<VkDescriptorSetLayoutCreateInfo>(
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
    set_info.bindingCount = static_cast<uint32_t>(bindings.size());
    set_info.pBindings = bindings.data();
    const auto set = LANEWISE_VK_CREATE(DescriptorSetLayout, device, set_info);
    const auto layout = create_pipeline_layout(device, set.get());
    const Owned<VkPipeline> pipeline =
        create_pipeline(device, module, layout.get(), VK_NULL_HANDLE, 0,
                        VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR);
    print_statistics(device, pipeline.get());
}

}  // namespace

int main(int argc, char **argv) try {
    if (argc < 3) {
        fail("usage: shader_statistics ROBUST FLOAT_CONTROLS [MODULE...]");
    }
    const Adapter adapter = adapters_of(std::make_shared<Instance>(open_system_loader())).front();
    const Device device(adapter, {}, open_device(adapter, std::stoi(argv[1]) != 0));
    std::cout << "features";
    for (const table::FeatureNames &known : table::feature_names) {
        if ((adapter.info.features & known.feature) != 0) {
            std::cout << '\t' << known.vulkan_name();
        }
    }
    for (int i = 3; i < argc; i++) {
        std::cout << "\nmodule\t" << argv[i] << std::flush;  // a compiler may crash on it
        SpirvModule module = read_module(argv[i]);
        specialize(module, constants_for(adapter));
        adapter.float_controls.add_to(module, std::stoul(argv[2]));
        compile(device, module);
    }
    std::cout << '\n';
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
