#pragma once

#include <array>

#include "runtime/spirv_module.h"
#include "runtime/vulkan.h"

namespace lanewise::runtime {

/// The execution modes for floats that a device accepts.
class FloatControls {
public:
    /// None, for a device without VK_KHR_shader_float_controls.
    FloatControls() = default;

    /// `features` is a set of table::Feature, and says which float types there are.
    FloatControls(const VkPhysicalDeviceFloatControlsProperties &properties, uint32_t features);

    /// Whether float16 arithmetic can be made to give the results of IEEE 754.
    bool has_exact_float16() const;

    /// Asks for those of `wanted`, a set of table::FloatControl, that the device has for each of
    /// the module's float types.
    void add_to(SpirvModule &module, uint32_t wanted) const;

private:
    /// Sets of widths are the sum of their bits: 16 | 32 | 64.
    struct Mode {
        uint32_t supported_widths = 0;
        uint32_t tied_widths = 0;  // a module that sets it for one of these has to for all
    };

    std::array<Mode, 3> modes_{};  // in the order of the bits of table::FloatControl
};

}  // namespace lanewise::runtime
