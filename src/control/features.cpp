#include "ir/halide.h"

#include <lanewise/passes.h>

namespace lanewise {

ControlFeatures ControlFeatures::of(DeviceAPI api) {
    ControlFeatures features;
    features.has_return = api == DeviceAPI::Vulkan;
    features.has_compare_and_swap = api == DeviceAPI::Vulkan;
    // WGSL and HLSL compilers run a uniformity analysis of their own, which a vote fails.
    features.barriers_may_depend_on_memory =
        api != DeviceAPI::WebGPU && api != DeviceAPI::D3D12Compute;
    features.has_several_shared_allocations =
        api == DeviceAPI::Vulkan || api == DeviceAPI::WebGPU || api == DeviceAPI::D3D12Compute;
    return features;
}

}  // namespace lanewise
