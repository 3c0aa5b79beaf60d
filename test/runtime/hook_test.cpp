// A program that hands Halide its device by overriding halide_vulkan_acquire_context. It is built
// with Halide's own version of that hook beside the override, and without it.
#include <gmock/gmock.h>
#include <lanewise/runtime.h>

#include <HalideBuffer.h>

#include "support/application.h"

// Like most overrides, it has no device to give until it is asked to create one.
extern "C" int halide_vulkan_acquire_context(void *, void **, VkInstance *, VkDevice *,
                                             VkPhysicalDevice *, VkQueue *, uint32_t *,
                                             VkDebugUtilsMessengerEXT *, bool) {
    return 0;
}

extern "C" int halide_vulkan_release_context(void *, VkInstance, VkDevice, VkQueue,
                                             VkDebugUtilsMessengerEXT) {
    return 0;
}

extern "C" int times_two(halide_buffer_t *input, halide_buffer_t *output);

namespace lanewise::test {
namespace {

bool doubles() {
    Halide::Runtime::Buffer<int32_t> input(16), output(16);
    input.fill(21);
    return times_two(input, output) == 0 && output.copy_to_host() == 0 && output.all_equal(42);
}

TEST(OverriddenHook, IsAnErrorUntilTheProgramSaysWhichDeviceItWants) {
    static std::string errors;
    halide_set_error_handler([](void *, const char *message) { errors += message; });
    EXPECT_FALSE(doubles());
    EXPECT_THAT(errors, testing::ContainsRegex(
                            "overrides halide_vulkan_acquire_context.*lanewise_vulkan_adopt"));
    EXPECT_NE(lanewise_vulkan_probe(nullptr, nullptr), 0);
    {
        Application application;
        application.lend_to(nullptr);
        EXPECT_TRUE(doubles());
        EXPECT_GT(application.times_locked, 0);
    }
    EXPECT_FALSE(doubles());
    ASSERT_EQ(lanewise_vulkan_open(nullptr), 0);
    EXPECT_TRUE(doubles());
    halide_device_release(nullptr, lanewise_device_interface());
    EXPECT_TRUE(doubles());
}

}  // namespace
}  // namespace lanewise::test
