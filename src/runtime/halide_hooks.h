#pragma once

namespace lanewise::runtime {

/// A program that overrides halide_vulkan_acquire_context expects its pipelines on that device.
/// The hook does not say which features or version the device has, so it can't be used safely.
///
/// Rejects: such a program, saying how to hand the device over.
void refuse_halide_context_override();

}  // namespace lanewise::runtime
