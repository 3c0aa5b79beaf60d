// Copies, crops and slices, on each way that data can travel between the host and a device.
#include <lanewise/runtime.h>

#include <numeric>
#include <random>

#include "kernels.h"
#include "spy.h"

namespace lanewise::test {
namespace {

using Halide::Runtime::Buffer;
using testing::ElementsAre;
using testing::HasSubstr;
using Bytes = Buffer<uint8_t>;

struct Route {
    const char *name;
    bool direct;
    bool incoherent;
};

class Buffers : public RuntimeTest, public testing::WithParamInterface<Route> {
protected:
    void SetUp() override {
        RuntimeTest::SetUp();
        set("LANEWISE_DIRECT_COPIES", GetParam().direct ? "1" : "0");
        spy().incoherent_memory = GetParam().incoherent;
    }
};

INSTANTIATE_TEST_SUITE_P(Runtime, Buffers,
                         testing::Values(Route{"direct", true, false},
                                         Route{"staged", false, false},
                                         Route{"direct_incoherent", true, true},
                                         Route{"staged_incoherent", false, true}),
                         [](const auto &test) { return test.param.name; });

/// Fills the host side, whatever the dirty bits say.
void scramble(Bytes &buffer, std::mt19937 &random) {
    buffer.set_device_dirty(false);
    buffer.for_each_value([&](uint8_t &value) { value = static_cast<uint8_t>(random()); });
    buffer.set_host_dirty();
}

/// All the bytes that a dense buffer has on the device.
std::vector<uint8_t> bytes_on_device(Bytes &buffer) {
    std::fill(buffer.begin(), buffer.end(), 0);
    buffer.set_host_dirty(false);
    buffer.set_device_dirty();
    EXPECT_EQ(buffer.copy_to_host(), 0);
    return {buffer.begin(), buffer.end()};
}

TEST_P(Buffers, OddSizesMakeTheRoundTrip) {
    std::mt19937 random(1);
    for (const int size : {1, 3, 17, 255, 257, 4099}) {
        Bytes buffer(size);
        scramble(buffer, random);
        const std::vector<uint8_t> expected(buffer.begin(), buffer.end());
        ASSERT_EQ(buffer.copy_to_device(device), 0);
        EXPECT_EQ(bytes_on_device(buffer), expected);
    }
    EXPECT_EQ(spy().calls["vkCmdCopyBuffer"] == 0, GetParam().direct && spy().unified_memory);
}

TEST_P(Buffers, ACopyLargerThanTheStagingRingMakesTheRoundTrip) {
    constexpr int size = (18 << 20) + 3;
    Ints buffer = counting(size);
    ASSERT_EQ(buffer.copy_to_device(device), 0);
    Ints result(size);
    ASSERT_EQ(halide_buffer_copy(nullptr, buffer, device, result), 0);
    ASSERT_EQ(result.copy_to_host(), 0);
    EXPECT_TRUE(std::equal(buffer.begin(), buffer.end(), result.begin()));
}

/// A random box within `buffer`, which shares its host and device memory.
Bytes random_crop(const Bytes &buffer, std::mt19937 &random) {
    Bytes crop = buffer;
    for (int d = 0; d < buffer.dimensions(); d++) {
        if (random() % 3 != 0) {
            const int extent = 1 + static_cast<int>(random() % buffer.extent(d));
            const int skipped = static_cast<int>(random() % (buffer.extent(d) - extent + 1));
            crop = crop.cropped(d, buffer.min(d) + skipped, extent);
        }
    }
    return crop;
}

TEST_P(Buffers, CropsOfCropsAndSlicesLeaveTheirNeighboursIntact) {
    std::mt19937 random(2);
    for (int round = 0; round < 30; round++) {
        Bytes whole(round % 2 == 0 ? 3 : 150, 21, 5);
        whole.set_min(-2, 7, -9);
        scramble(whole, random);
        Bytes expected = whole.copy();
        ASSERT_EQ(whole.copy_to_device(device), 0);

        Bytes part = random_crop(random_crop(whole, random), random);
        const int sliced = round % 4;
        const int position = sliced < 3 ? part.dim(sliced).max() : 0;
        if (sliced < 3) {
            part = part.sliced(sliced, position);
        }
        ASSERT_TRUE(part.has_device_allocation());
        scramble(whole, random);
        whole.set_host_dirty(false);
        (sliced < 3 ? expected.sliced(sliced, position) : expected).copy_from(part);
        part.set_host_dirty();
        ASSERT_EQ(part.copy_to_device(device), 0);
        ASSERT_EQ(bytes_on_device(whole), std::vector<uint8_t>(expected.begin(), expected.end()));

        // And back: only the part may change on the host.
        std::fill(whole.begin(), whole.end(), 0);
        Bytes expected_on_host = whole.copy();
        Bytes from = sliced < 3 ? expected.sliced(sliced, position) : expected;
        for (int d = 0; d < part.dimensions(); d++) {
            from.crop(d, part.min(d), part.extent(d));
        }
        (sliced < 3 ? expected_on_host.sliced(sliced, position) : expected_on_host).copy_from(from);
        part.set_device_dirty();
        ASSERT_EQ(part.copy_to_host(), 0);
        ASSERT_TRUE(std::equal(whole.begin(), whole.end(), expected_on_host.begin()));
    }
}

TEST_P(Buffers, BufferCopyChangesTheLayoutBetweenAnyTwoSides) {
    std::mt19937 random(3);
    for (int round = 0; round < 16; round++) {
        const bool from_device = (round & 1) != 0;
        const bool to_device = (round & 2) != 0;
        const int height = (round & 8) != 0 ? 1500 : 9;
        Bytes source(100, height);
        scramble(source, random);
        Bytes target = (round & 4) != 0 ? Bytes(height, 100).transposed(0, 1) : Bytes(100, height);
        scramble(target, random);
        Bytes expected = Bytes::make_with_shape_of(target);
        expected.copy_from(target);
        expected.copy_from(source.cropped({{1, 30 + 4 * round}, {2, height - 3}}));
        if (from_device) {
            ASSERT_EQ(source.copy_to_device(device), 0);
            std::fill(source.begin(), source.end(), 0);
            source.set_device_dirty();
        }
        if (to_device) {
            ASSERT_EQ(target.copy_to_device(device), 0);
        }
        Bytes part = target.cropped({{1, 30 + 4 * round}, {2, height - 3}});
        ASSERT_EQ(halide_buffer_copy(nullptr, source, to_device ? device : nullptr, part), 0);
        EXPECT_EQ(to_device ? bytes_on_device(target)
                            : std::vector<uint8_t>(target.begin(), target.end()),
                  std::vector<uint8_t>(expected.begin(), expected.end()))
            << "round " << round;
    }
}

TEST_P(Buffers, ACopyWithinOneAllocationReadsBeforeItWrites) {
    Ints whole = counting(6);
    ASSERT_EQ(whole.copy_to_device(device), 0);
    Ints source = whole.cropped(0, 0, 4);
    Ints destination = whole.cropped(0, 1, 4);
    destination.raw_buffer()->dim[0].min = 0;  // translate() would drop the device memory
    ASSERT_EQ(halide_buffer_copy(nullptr, source, device, destination), 0);
    whole.set_device_dirty();
    EXPECT_THAT(values(whole), ElementsAre(0, 0, 1, 2, 3, 5));
}

TEST_P(Buffers, ATransposingCopyLeavesWhatTheSourceLacks) {
    Ints source = Ints(200, 300).transposed(0, 1), destination(400, 300);
    source.set_min(50, -10);
    source.for_each_element([&](int x, int y) { source(x, y) = 1000 * y + x; });
    destination.fill(-7);
    Ints expected = destination.copy();
    expected.copy_from(source);
    ASSERT_EQ(source.copy_to_device(device), 0);
    ASSERT_EQ(destination.copy_to_device(device), 0);
    ASSERT_EQ(halide_buffer_copy(nullptr, source, device, destination), 0);
    ASSERT_EQ(destination.copy_to_host(), 0);
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), destination.begin()));
}

TEST_P(Buffers, KernelsSeeCropsAtEveryOffset) {
    Ints input = counting(200);
    ASSERT_EQ(input.copy_to_device(device), 0);
    for (const int offset : {0, 1, 2, 3, 5, 63, 64, 65, 131}) {
        Ints output = counting(200, 1000);
        ASSERT_EQ(output.copy_to_device(device), 0);
        Ints from = input.cropped(0, offset, 37);
        Ints to = output.cropped(0, 140 - offset, 37);
        ASSERT_EQ(Call{5}(from, to), 0);
        std::vector<int32_t> expected = counting_values(200, 1000);
        std::iota(&expected[140 - offset], &expected[140 - offset + 37], offset + 5);
        output.set_device_dirty();
        EXPECT_EQ(values(output), expected);
    }
}

TEST_P(Buffers, NegativeStridesWork) {
    std::vector<int32_t> memory = counting_values(300, 0);
    Ints backwards(&memory[298], {halide_dimension_t(-5, 100, -3)});
    backwards.set_host_dirty();
    ASSERT_EQ(backwards.copy_to_device(device), 0);
    Ints crop = backwards.cropped(0, 90, 4);
    std::vector<int32_t> results(7, -1);
    Ints output(&results[6], {halide_dimension_t(0, 4, -2)});
    ASSERT_EQ(Call{100}(crop, output), 0);
    ASSERT_EQ(output.copy_to_host(), 0);
    EXPECT_THAT(results, ElementsAre(104, -1, 107, -1, 110, -1, 113));
}

TEST_P(Buffers, BroadcastAndOverlappingStridesWork) {
    std::vector<int32_t> memory = counting_values(8, 0);
    Ints windows(memory.data(), {{0, 4, 1}, {0, 3, 2}, {0, 5, 0}});
    windows.set_host_dirty();
    ASSERT_EQ(windows.copy_to_device(device), 0);
    Ints dense(4, 3, 5);
    ASSERT_EQ(halide_buffer_copy(nullptr, windows, device, dense), 0);
    ASSERT_EQ(dense.copy_to_host(), 0);
    dense.for_each_element([&](int x, int y, int z) { EXPECT_EQ(dense(x, y, z), x + 2 * y); });
}

TEST_P(Buffers, UploadsWaitTheirTurnBehindKernels) {
    Ints input(64);
    std::vector<Ints> outputs;
    for (int i = 0; i < 40; i++) {
        input.copy_from(counting(64, 10 * i));
        Call call{0, KernelIndex::Checked, i};
        call.kernel = i % 8 == 0 ? KernelIndex::Checked : KernelIndex::Add;
        ASSERT_EQ(call(input, outputs.emplace_back(64)), 0);
    }
    for (int i = 0; i < 40; i++) {
        EXPECT_EQ(values(outputs[i]), counting_values(64, 10 * i + (i % 8 == 0 ? i : 0)));
    }
}

using BufferRules = RuntimeTest;

TEST_F(BufferRules, EmptyAndScalarBuffersWork) {
    Ints empty(0, 5);
    empty.set_host_dirty();
    EXPECT_EQ(empty.copy_to_device(device), 0);
    EXPECT_TRUE(empty.has_device_allocation());
    empty.set_device_dirty();
    EXPECT_EQ(empty.copy_to_host(), 0);

    Ints scalar = Ints::make_scalar();
    scalar() = 42;
    ASSERT_EQ(scalar.copy_to_device(device), 0);
    *scalar.data() = 0;
    scalar.set_device_dirty();
    ASSERT_EQ(scalar.copy_to_host(), 0);
    EXPECT_EQ(scalar(), 42);
}

TEST_F(BufferRules, ACropKeepsItsParentsMemoryAlive) {
    Ints parent = counting(64);
    ASSERT_EQ(parent.copy_to_device(device), 0);
    Ints crop(8);
    crop.set_min(3);
    ASSERT_EQ(halide_device_crop(nullptr, parent, crop), 0);
    ASSERT_EQ(parent.device_free(), 0);
    Ints successor = counting(64, 500);
    ASSERT_EQ(successor.copy_to_device(device), 0);
    crop.set_device_dirty();
    ASSERT_EQ(crop.copy_to_host(), 0);
    EXPECT_EQ(halide_device_release_crop(nullptr, crop), 0);
    EXPECT_EQ(values(crop), counting_values(8, 3));
}

TEST_F(BufferRules, HostAndDeviceMemoryComeAndGoTogether) {
    Ints input = counting(10);
    Ints output(nullptr, 10);
    ASSERT_EQ(output.device_and_host_malloc(device), 0);
    ASSERT_EQ(Call{}(input, output), 0);
    ASSERT_EQ(output.copy_to_host(), 0);
    EXPECT_EQ(output(9), 10);
    EXPECT_EQ(output.device_and_host_free(device), 0);
    EXPECT_EQ(output.data(), nullptr);
}

TEST_F(BufferRules, ACopyCoversWhatBothBuffersHave) {
    Ints source = counting(4), destination = counting(5);
    source.set_min(2);
    ASSERT_EQ(destination.copy_to_device(device), 0);
    ASSERT_EQ(halide_buffer_copy(nullptr, source, device, destination), 0);
    ASSERT_EQ(destination.copy_to_host(), 0);
    EXPECT_THAT(std::vector(destination.begin(), destination.end()),
                testing::ElementsAre(0, 1, 0, 1, 2));
}

TEST_F(BufferRules, AShapeThatOutgrewItsMemoryIsRefused) {
    Ints input = counting(4);
    ASSERT_EQ(input.copy_to_device(device), 0);
    input.raw_buffer()->dim[0].extent = 100;
    Ints output(100);
    EXPECT_EQ(Call{}(input, output), halide_error_code_device_run_failed);
    EXPECT_THAT(take_errors(), HasSubstr("buffer input: the buffer's shape covers bytes 0 to 400"));
}

TEST_F(BufferRules, ANativeHandleNeedsAnAdoptedDevice) {
    Ints buffer(4);
    EXPECT_NE(halide_device_wrap_native(nullptr, buffer, 1, device), 0);
    EXPECT_THAT(take_errors(), HasSubstr("Call lanewise_vulkan_adopt first"));
    EXPECT_EQ(buffer.raw_buffer()->device_interface, nullptr);
}

TEST_F(BufferRules, ManyBuffersShareFewAllocations) {
    spy().edit_properties = [](auto &properties) {
        properties.limits.maxMemoryAllocationCount = 4096;  // the least that Vulkan allows
    };
    std::vector<Ints> buffers;
    for (int i = 0; i < 10000; i++) {
        ASSERT_EQ(buffers.emplace_back(counting(1 + i % 300, i)).copy_to_device(device), 0);
    }
    EXPECT_LT(spy().calls["vkAllocateMemory"], 50);
    for (int i = 0; i < 10000; i++) {
        buffers[i].data()[0] = -1;
        buffers[i].set_device_dirty();
        ASSERT_EQ(values(buffers[i]), counting_values(1 + i % 300, i));
    }
}

TEST_F(BufferRules, CachedMemoryIsBoundedAndGivenBackOnRelease) {
    set("LANEWISE_CACHE_MB", "8");
    Ints kept = counting(4);
    ASSERT_EQ(kept.copy_to_device(device), 0);
    release_device();  // of the staging memory, if the upload needed any
    const uint64_t baseline = spy().allocated_bytes;
    for (int step = 1; step <= 20; step++) {
        Ints output(nullptr, step << 16);
        Call call;
        call.blocks = {1, 1, 1};
        call.threads = 4;
        ASSERT_EQ(call(kept, output), 0);
        ASSERT_EQ(output.device_free(), 0);
        EXPECT_GT(spy().allocated_bytes, baseline);
        EXPECT_LE(spy().allocated_bytes, baseline + (8 << 20));
    }
    release_device();
    EXPECT_EQ(spy().allocated_bytes, baseline);
    Ints output(4);
    ASSERT_EQ(Call{}(kept, output), 0);
    EXPECT_EQ(values(output), counting_values(4, 1));
}

TEST_F(BufferRules, CachedMemoryIsGivenBackWhenTheDeviceIsFull) {
    spy().fault = [](const std::string &call) {
        const bool full = call == "vkAllocateMemory" && spy().allocated_bytes > 0;
        return full ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS;
    };
    ASSERT_EQ(Ints(1 << 18).device_malloc(device), 0);
    Ints second(1 << 19);
    ASSERT_EQ(second.device_malloc(device), 0);
    EXPECT_EQ(Ints(1 << 18).device_malloc(device), halide_error_code_device_malloc_failed);
    EXPECT_THAT(take_errors(), testing::ContainsRegex("can't allocate 1048576 bytes.*"
                                                      "VK_ERROR_OUT_OF_DEVICE_MEMORY"));
}

TEST_F(BufferRules, TheLastOfADevicesMemoryCanBeUsed) {
    int refusals = 1;  // of the slab that would have had room for 255 more
    spy().fault = [&](const std::string &call) {
        const bool full = call == "vkAllocateMemory" && refusals-- > 0;
        return full ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS;
    };
    Ints small(4);
    ASSERT_EQ(small.device_malloc(device), 0);
    EXPECT_LE(spy().allocated_bytes, 4096U);
}

TEST_F(BufferRules, TheLimitOnAllocationsIsKept) {
    spy().edit_properties = [](auto &properties) {
        properties.limits.maxMemoryAllocationCount = 2;
    };
    Ints first(1 << 16), second(1 << 17), third(1 << 18);
    ASSERT_EQ(first.device_malloc(device), 0);
    ASSERT_EQ(second.device_malloc(device), 0);
    EXPECT_NE(third.device_malloc(device), 0);
    EXPECT_THAT(take_errors(), HasSubstr("maxMemoryAllocationCount"));
    ASSERT_EQ(first.device_free(), 0);
    EXPECT_EQ(third.device_malloc(device), 0);
    EXPECT_EQ(spy().calls["vkAllocateMemory"], 3);
}

TEST_F(BufferRules, HalidesSwitchTurnsTheCacheOff) {
    ASSERT_EQ(Ints(1 << 16).device_malloc(device), 0);
    EXPECT_GT(spy().allocated_bytes, 0U);
    ASSERT_EQ(halide_reuse_device_allocations(nullptr, false), 0);
    EXPECT_EQ(spy().allocated_bytes, 0U);
    EXPECT_EQ(Ints(1 << 16).device_malloc(device), 0);
    EXPECT_EQ(spy().allocated_bytes, 0U);
    ASSERT_EQ(halide_reuse_device_allocations(nullptr, true), 0);
}

TEST_F(BufferRules, ABufferPastTheDevicesLimitIsRefused) {
    Ints huge(nullptr, {{0, 1 << 20, 1}, {0, 1 << 20, 1 << 20}});
    EXPECT_EQ(huge.device_malloc(device), halide_error_code_device_malloc_failed);
    EXPECT_THAT(take_errors(), HasSubstr("4398046511104 bytes is too large: the limit on"));
    EXPECT_EQ(spy().calls["vkAllocateMemory"], 0);
}

}  // namespace
}  // namespace lanewise::test
