#pragma once

namespace lanewise::runtime {

/// Whether the program has its own halide_vulkan_acquire_context, and so expects its pipelines on
/// that device. The hook does not say which features or version the device has, so the runtime
/// can't safely use it. This may call the hook.
bool halide_hook_is_overridden();

}  // namespace lanewise::runtime
