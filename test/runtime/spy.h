// Stands between the runtime and the Vulkan loader. It turns the validation layer on, counts
// calls, makes them fail, and disguises the device.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "runtime/feature_chain.h"

namespace lanewise::test {

struct Spy {
    /// Asked before each call that returns a VkResult; anything but VK_SUCCESS replaces the call.
    std::function<VkResult(const std::string &call)> fault;
    std::function<void(VkPhysicalDeviceProperties &)> edit_properties;
    std::function<void(VkPhysicalDeviceFeatures &)> edit_features;

    /// The host then sees a copy of mapped memory, which only flushes and invalidations update.
    bool incoherent_memory = false;

    /// No type of memory is then cached for the host, as on a Raspberry Pi.
    bool uncached_memory = false;

    /// With a value, the device implements only the portability subset.
    std::optional<bool> subset_has_events;

    /// Submissions then signal their fence and run nothing, as they may on a lost device.
    bool drop_commands = false;

    std::map<std::string, int> calls;
    int devices = 0;
    bool unified_memory = false;  // not a discrete GPU, and with host-cached device memory
    uint64_t allocated_bytes = 0;
    bool mappable_device_memory = false;
    bool robust_access = false;
    std::optional<bool> enabled_subset_events;  // empty unless the subset was enabled
    int polls = 0;                              // waits for a fence that take no time
};

/// The spy's vkGetInstanceProcAddr.
PFN_vkVoidFunction spied_loader(VkInstance instance, const char *name);

/// Each test starts with no device open. It fails on a message from the validation layer, on a
/// Halide error that it did not take, and on anything that device_release leaves behind.
/// With LANEWISE_TEST_DISCRETE set, the device poses as a discrete GPU.
class RuntimeTest : public testing::Test {
protected:
    void SetUp() override;
    void TearDown() override;

    static Spy &spy();

    /// Sets an environment variable for this test.
    void set(const char *name, const char *value);

    /// What halide_error has been told since the last call.
    static std::string take_errors();
    static void release_device();

    /// Runs `body` in a process that has not used Vulkan yet, which must then exit cleanly.
    enum class Validation : uint8_t { On, Off };
    static void in_new_process(Validation validation, const std::function<void()> &body);

private:
    std::vector<std::string> variables_;
};

}  // namespace lanewise::test
