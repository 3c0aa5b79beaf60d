#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/feature_chain.h"
#include "runtime/float_controls.h"
#include "runtime/instance.h"
#include "runtime/runtime.h"
#include "runtime/subgroup_plan.h"

namespace lanewise::runtime {

/// A physical device with Vulkan 1.1 and a compute queue, and what the runtime may use of it.
struct Adapter {
    std::shared_ptr<const Instance> instance;
    VkPhysicalDevice handle;
    DeviceInfo info;
    VkPhysicalDeviceProperties properties;
    uint64_t max_buffer_bytes;
    uint32_t max_push_descriptors;  // zero without the extension
    uint32_t queue_family;
    uint32_t timestamp_bits;
    Subgroups subgroups;
    FloatControls float_controls;
    uint32_t needless_float_controls;            // a set of table::FloatControl
    VkSubgroupFeatureFlags subgroup_operations;  // in compute shaders
    bool fuses_multiply_add;                     // it is known to
    bool has_events;
    bool has_robust_access;
    bool cuts_loops_short;                   // see loop_canary.h
    std::shared_ptr<FeatureChain> features;  // all that it supports

    /// Whether float controls, which are part of Vulkan 1.2, come from their extension.
    bool needs_float_controls_extension;

    /// Any other kind shares its memory and its power with the CPU, and may drive a phone's screen.
    bool is_discrete() const { return info.kind == DeviceKind::Discrete; }

    /// The device extensions to enable.
    std::vector<const char *> extensions() const;
};

/// Rejects: a machine with no usable device, saying what to install.
std::vector<Adapter> adapters_of(const std::shared_ptr<const Instance> &instance);

/// Rejects: a device that can't run kernels.
Adapter adapter_of(const std::shared_ptr<const Instance> &instance, VkPhysicalDevice device);

/// Leaves `adapter` with only what an application `enabled`, and with the family of its queue.
/// Rejects: a family without compute work.
void restrict_adapter(Adapter &adapter, const VkDeviceCreateInfo &enabled, uint32_t queue_family);

/// The index of the device that `wanted` names, by index or by part of its name in any letter
/// case. The best kind wins among several matches, and everything matches an empty string.
///
/// Rejects: no match, listing the choices.
size_t choose_device(const std::vector<DeviceInfo> &devices, const std::string &wanted);

}  // namespace lanewise::runtime
