// Stands between the runtime and the Vulkan loader. It turns the validation layer on, counts
// calls, makes them fail, and disguises the device.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <string>

#include "runtime/vulkan.h"

namespace lanewise::test {

struct Spy {
    /// Asked before each call that returns a VkResult; anything but VK_SUCCESS replaces the call.
    std::function<VkResult(const std::string &call)> fault;
    std::function<void(VkPhysicalDeviceProperties &)> edit_properties;
    std::function<void(VkPhysicalDeviceFeatures &)> edit_features;

    /// The host then sees a copy of mapped memory, which only flushes and invalidations update.
    bool incoherent_memory = false;
    bool validate = true;

    std::map<std::string, int> calls;
    int instances = 0;
    uint64_t allocated_bytes = 0;
    bool robust_access = false;
};

/// Each test starts with no device open. It fails on a message from the validation layer, on a
/// Halide error that it did not take, and on anything that device_release leaves behind.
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

private:
    std::vector<std::string> variables_;
};

}  // namespace lanewise::test
