#include "ir/halide.h"

#include <lanewise/passes.h>

namespace lanewise {

ControlFeatures ControlFeatures::of(DeviceAPI api) {
    ControlFeatures features;
    features.has_return = api == DeviceAPI::Vulkan;
    features.has_compare_and_swap = api == DeviceAPI::Vulkan;
    // WGSL and HLSL compilers run a uniformity analysis of their own, which a vote fails. PoCL
    // miscompiles a barrier under a vote.
    features.barriers_may_depend_on_memory = api == DeviceAPI::Vulkan || api == DeviceAPI::Metal;
    features.has_several_shared_allocations =
        api == DeviceAPI::Vulkan || api == DeviceAPI::WebGPU || api == DeviceAPI::D3D12Compute;
    return features;
}

}  // namespace lanewise
