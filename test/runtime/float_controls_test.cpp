#include "runtime/float_controls.h"

#include <gmock/gmock.h>

#include "table/kernel_table.h"

namespace lanewise::test {
namespace {

namespace spv = runtime::spv;
using runtime::FloatControls;
using runtime::SpirvModule;
using testing::ElementsAre;
using testing::Pair;

constexpr uint32_t keep_subnormals_mode = 4459;
constexpr uint32_t round_to_even_mode = 4462;
constexpr uint32_t every_float = table::Float16 | table::Float64;

SpirvModule module_of(std::vector<SpirvModule::Instruction> instructions) {
    SpirvModule module(std::vector<uint32_t>(5));
    module.instructions = std::move(instructions);
    return module;
}

/// The modes and widths that a module with float16 and float32 ends up with.
std::vector<std::pair<uint32_t, uint32_t>>
modes_given(const FloatControls &controls, uint32_t wanted, bool keeps_subnormal_float16 = false) {
    SpirvModule module = module_of(
        {{spv::OpCapability, 1},
         {spv::OpEntryPoint, 5, 2},
         {spv::OpExecutionMode, 2, keeps_subnormal_float16 ? keep_subnormals_mode : 0, 16},
         {spv::OpTypeFloat, 3, 16},
         {spv::OpTypeFloat, 4, 32}});
    controls.add_to(module, wanted);
    std::vector<std::pair<uint32_t, uint32_t>> modes;
    for (const SpirvModule::Instruction &instruction : module.instructions) {
        if (instruction[0] == spv::OpExecutionMode && instruction[2] != 0) {
            modes.emplace_back(instruction[2], instruction[3]);
        }
    }
    return modes;
}

VkPhysicalDeviceFloatControlsProperties
exact_float16(VkShaderFloatControlsIndependence independence) {
    VkPhysicalDeviceFloatControlsProperties properties{};
    properties.denormBehaviorIndependence = independence;
    properties.roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
    properties.shaderDenormPreserveFloat16 = properties.shaderRoundingModeRTEFloat16 = VK_TRUE;
    properties.shaderSignedZeroInfNanPreserveFloat16 = properties.shaderRoundingModeRTEFloat32 =
        VK_TRUE;
    return properties;
}

TEST(FloatControls, AModuleAsksOnlyForWhatTheDeviceHas) {
    const FloatControls controls(exact_float16(VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL),
                                 every_float);
    EXPECT_THAT(modes_given(controls, table::RoundToEven | table::KeepSubnormals),
                ElementsAre(Pair(round_to_even_mode, 16), Pair(round_to_even_mode, 32),
                            Pair(keep_subnormals_mode, 16)));
    EXPECT_THAT(modes_given(controls, 0), ElementsAre());
    EXPECT_THAT(modes_given(FloatControls(), table::RoundToEven), ElementsAre());
}

TEST(FloatControls, WidthsThatTheDeviceTiesTogetherGetOneMode) {
    auto properties = exact_float16(VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY);
    EXPECT_TRUE(FloatControls(properties, table::Float16).has_exact_float16());
    EXPECT_FALSE(FloatControls(properties, every_float).has_exact_float16());

    properties.denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
    EXPECT_FALSE(FloatControls(properties, table::Float16).has_exact_float16());
    properties.shaderDenormPreserveFloat32 = VK_TRUE;
    EXPECT_THAT(modes_given(FloatControls(properties, table::Float16), 0, true),
                ElementsAre(Pair(keep_subnormals_mode, 16), Pair(keep_subnormals_mode, 32)));
}

TEST(Specialization, NoSpecializationConstantReachesTheDriver) {
    for (const bool fuses : {false, true}) {
        SpirvModule module =
            module_of({{spv::OpDecorate, 7, spv::SpecId, 1},
                       {spv::OpDecorate, 8, spv::SpecId, table::fused_multiply_add_id},
                       {spv::OpSpecConstant, 3, 7, 1},
                       {spv::OpSpecConstantFalse, 4, 8},
                       {spv::OpSpecConstantComposite, 5, 9, 7, 7, 7}});
        specialize(module, {{0, 64}, {1, 300}, {table::fused_multiply_add_id, fuses ? 1 : 0}});
        EXPECT_THAT(
            module.instructions,
            ElementsAre(ElementsAre(spv::OpConstant, 3, 7, 300),
                        ElementsAre(fuses ? spv::OpConstantTrue : spv::OpConstantFalse, 4, 8),
                        ElementsAre(spv::OpConstantComposite, 5, 9, 7, 7, 7)));
    }
}

}  // namespace
}  // namespace lanewise::test
