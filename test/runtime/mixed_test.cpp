// One program with two AOT pipelines, a JIT pipeline and a copy of volk of its own. Halide's
// runtime is linked without its Vulkan module.
#define VOLK_IMPLEMENTATION
#include <volk.h>

#include <gtest/gtest.h>
#include <lanewise/lanewise.h>
#include <lanewise/runtime.h>
#define LANEWISE_VULKAN_JIT
#include <lanewise/vulkan.h>

#include "support/validation.h"

extern "C" int times_two(halide_buffer_t *input, halide_buffer_t *output);
extern "C" int times_three(halide_buffer_t *input, halide_buffer_t *output);

// As a file without LANEWISE_VULKAN_JIT declares it.
extern "C" int lanewise_vulkan_get_buffer(const halide_buffer_t *, lanewise_vulkan_range_t *);

namespace lanewise::test {
namespace {

using namespace Halide;

TEST(MixedProgram, PipelinesOfBothKindsLeaveEachOtherAndTheApplicationAlone) {
    Buffer<int32_t> input(16), doubled(16), sixfold(16), moved(16), result(16);
    input.fill([](int x) { return x; });
    ASSERT_EQ(times_two(input.raw_buffer(), doubled.raw_buffer()), 0);
    ASSERT_EQ(times_three(doubled.raw_buffer(), sixfold.raw_buffer()), 0);
    EXPECT_EQ(sixfold.raw_buffer()->device_interface, lanewise_device_interface());

    const Target target = get_host_target().with_feature(Target::Vulkan);
    ImageParam image(Int(32), 1);
    Var x, thread;
    Func plus_one;
    plus_one(x) = image(x) + 1;
    plus_one.gpu_tile(x, thread, 8);
    enable(plus_one, target);
    Buffer<int32_t> incremented(16);
    ASSERT_EQ(plus_one.compile_to_callable({image}, target)(sixfold, incremented), 0);
    ASSERT_TRUE(incremented.device_dirty());
    EXPECT_NE(incremented.raw_buffer()->device_interface, lanewise_device_interface());

    lanewise_vulkan_range_t range;
    EXPECT_EQ(::lanewise_vulkan_get_buffer(sixfold.raw_buffer(), &range), 0);
    EXPECT_NE(::lanewise_vulkan_get_buffer(incremented.raw_buffer(), &range), 0);
    EXPECT_EQ(lanewise::lanewise_vulkan_get_buffer(incremented.raw_buffer(), &range), 0);

    // From one runtime's device to the other's.
    ASSERT_EQ(halide_buffer_copy(nullptr, incremented.raw_buffer(), lanewise_device_interface(),
                                 moved.raw_buffer()),
              0);
    ASSERT_EQ(times_two(moved.raw_buffer(), result.raw_buffer()), 0);
    ASSERT_EQ(result.copy_to_host(), 0);
    for (int i = 0; i < 16; i++) {
        EXPECT_EQ(result(i), 12 * i + 2);
    }

    // An AOT pipeline reads and writes a buffer that stays on the JIT runtime's device.
    ASSERT_EQ(times_three(incremented.raw_buffer(), incremented.raw_buffer()), 0);
    EXPECT_EQ(incremented.raw_buffer()->device_interface, device_interface());
    ASSERT_EQ(incremented.copy_to_host(), 0);
    for (int i = 0; i < 16; i++) {
        EXPECT_EQ(incremented(i), 18 * i + 3);
    }
    EXPECT_TRUE(validation_layer_ran());
    EXPECT_EQ(vkGetInstanceProcAddr, nullptr);
    EXPECT_EQ(volkGetLoadedDevice(), nullptr);
}

TEST(MixedProgram, APipelineWithAnIntermediateAllocatesNoHostMemory) {
    static int allocations = 0;
    static const halide_malloc_t usual = halide_set_custom_malloc([](void *context, size_t size) {
        allocations++;
        return usual(context, size);
    });
    Buffer<int32_t> input(1 << 14), output(1 << 14);  // too large for Halide to put on the stack
    input.fill(21);
    ASSERT_EQ(times_two(input.raw_buffer(), output.raw_buffer()), 0);
    ASSERT_EQ(output.copy_to_host(), 0);
    EXPECT_TRUE(output.get()->all_equal(42));
    EXPECT_EQ(allocations, 0);
    halide_free(nullptr, halide_malloc(nullptr, 1));
    EXPECT_EQ(allocations, 1);
    halide_set_custom_malloc(usual);
}

// Older than both devices, so they are destroyed after the driver's exit handlers have run.
Buffer<int32_t> left_by_aot(1 << 20), left_by_jit(1 << 20);

// The program's exit status is the rest of this test.
TEST(MixedProgram, EndsWithLiveBuffersAndWorkInFlightOnBothRuntimes) {
    const Target target = get_host_target().with_feature(Target::Vulkan);
    Var x, thread;
    static Func count;
    count(x) = x;
    count.gpu_tile(x, thread, 64);
    enable(count, target);
    count.realize(left_by_jit, target);
    static Buffer<int32_t> input(1 << 20);
    input.fill(1);
    ASSERT_EQ(times_two(input.raw_buffer(), left_by_aot.raw_buffer()), 0);
    EXPECT_TRUE(left_by_jit.device_dirty());
    EXPECT_TRUE(left_by_aot.device_dirty());
}

}  // namespace
}  // namespace lanewise::test
