#include "runtime/float_controls.h"

#include <algorithm>
#include <cstring>

#include "table/features.h"

namespace lanewise::runtime {
namespace {

struct ModeNumbers {
    uint32_t execution_mode;
    uint32_t capability;
};

// RoundingModeRTE, SignedZeroInfNanPreserve and DenormPreserve.
constexpr ModeNumbers mode_numbers[] = {{4462, 4467}, {4461, 4466}, {4459, 4464}};

uint32_t widths_where(VkBool32 half, VkBool32 single, VkBool32 wide) {
    return (half == VK_TRUE ? 16 : 0) | (single == VK_TRUE ? 32 : 0) | (wide == VK_TRUE ? 64 : 0);
}

uint32_t tied_by(VkShaderFloatControlsIndependence independence) {
    switch (independence) {
    case VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL:
        return 0;
    case VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY:
        return 16 | 64;
    default:
        return 16 | 32 | 64;
    }
}

bool contains(const SpirvModule &module, const SpirvModule::Instruction &instruction) {
    return std::count(module.instructions.begin(), module.instructions.end(), instruction) != 0;
}

/// Puts `instruction` after the others of `section`, unless the module has it.
void add_once(SpirvModule &module, uint32_t section, const SpirvModule::Instruction &instruction) {
    if (!contains(module, instruction)) {
        module.instructions.insert(std::find_if(module.find(section), module.instructions.end(),
                                                [&](const SpirvModule::Instruction &other) {
                                                    return other[0] != section;
                                                }),
                                   instruction);
    }
}

SpirvModule::Instruction float_controls_extension() {
    constexpr char name[] = "SPV_KHR_float_controls";
    SpirvModule::Instruction instruction(1 + (sizeof name + 3) / 4);
    instruction[0] = spv::OpExtension;
    std::memcpy(&instruction[1], name, sizeof name);
    return instruction;
}

}  // namespace

FloatControls::FloatControls(const VkPhysicalDeviceFloatControlsProperties &properties,
                             uint32_t features) {
    const VkPhysicalDeviceFloatControlsProperties &p = properties;
    modes_ = {{{widths_where(p.shaderRoundingModeRTEFloat16, p.shaderRoundingModeRTEFloat32,
                             p.shaderRoundingModeRTEFloat64),
                tied_by(p.roundingModeIndependence)},
               {widths_where(p.shaderSignedZeroInfNanPreserveFloat16,
                             p.shaderSignedZeroInfNanPreserveFloat32,
                             p.shaderSignedZeroInfNanPreserveFloat64),
                0},
               {widths_where(p.shaderDenormPreserveFloat16, p.shaderDenormPreserveFloat32,
                             p.shaderDenormPreserveFloat64),
                tied_by(p.denormBehaviorIndependence)}}};

    const uint32_t present = ((features & table::Float16) != 0 ? 16 : 0) | 32 |
                             ((features & table::Float64) != 0 ? 64 : 0);
    for (Mode &mode : modes_) {
        if ((mode.tied_widths & present & ~mode.supported_widths) != 0) {
            mode.supported_widths &= ~mode.tied_widths;
        }
        mode.supported_widths &= present;
    }
}

bool FloatControls::has_exact_float16() const {
    return std::all_of(modes_.begin(), modes_.end(),
                       [](const Mode &mode) { return (mode.supported_widths & 16) != 0; });
}

void FloatControls::add_to(SpirvModule &module, uint32_t wanted) const {
    uint32_t used_widths = 0;
    for (const SpirvModule::Instruction &instruction : module.instructions) {
        used_widths |= instruction[0] == spv::OpTypeFloat ? instruction[2] : 0;
    }
    if (used_widths == 0) {
        return;
    }
    const uint32_t entry = (*module.find(spv::OpEntryPoint))[2];
    for (size_t i = 0; i < modes_.size(); i++) {
        const auto [execution_mode, capability] = mode_numbers[i];
        const auto setting = [&, mode = execution_mode](uint32_t width) {
            return SpirvModule::Instruction{spv::OpExecutionMode, entry, mode, width};
        };
        uint32_t widths = (wanted >> i & 1) != 0 ? used_widths : 0;
        widths |= contains(module, setting(16)) ? 16 : 0;
        // Subnormals cost float64 arithmetic nothing, and few devices flush them unasked.
        widths |= wanted != 0 && (1U << i) == table::KeepSubnormals ? used_widths & 64 : 0;
        if ((widths & modes_[i].tied_widths) != 0) {
            widths |= modes_[i].tied_widths & used_widths;
        }
        for (const uint32_t width : {16, 32, 64}) {
            if ((widths & modes_[i].supported_widths & width) != 0) {
                add_once(module, spv::OpCapability, {spv::OpCapability, capability});
                add_once(module, spv::OpCapability, float_controls_extension());
                add_once(module, spv::OpExecutionMode, setting(width));
            }
        }
    }
}

}  // namespace lanewise::runtime
