#include "support/foreign_device.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

#include <list>

namespace lanewise::test::stand_ins {
namespace {

constexpr int width = 45, height = 6;
const Var x("x"), y("y");

/// Where a buffer's current values are. The other side holds something else, unless it is Both.
enum class Side { Host, Device, Both };
constexpr Side sides[] = {Side::Host, Side::Device, Side::Both};

Buffer<int16_t> pattern(int first) {
    Buffer<int16_t> buffer(width, height);
    buffer.fill([&](int i, int j) { return static_cast<int16_t>(first + i + 100 * j); });
    return buffer;
}

Buffer<int16_t> placed(int first, Side side, const halide_device_interface_t *interface) {
    Buffer<int16_t> buffer = pattern(side == Side::Host ? -7 : first);
    EXPECT_EQ(buffer.get()->copy_to_device(interface), 0);
    if (side != Side::Both) {
        // Not copy_from, which makes and drops a crop: see run_with_halides_interface.
        std::copy_n(pattern(side == Side::Host ? first : -7).data(), width * height, buffer.data());
        buffer.set_host_dirty(side == Side::Host);
        buffer.set_device_dirty(side == Side::Device);
    }
    return buffer;
}

Buffer<int16_t> on_host(Buffer<int16_t> buffer) {
    EXPECT_EQ(buffer.copy_to_host(), 0);
    return buffer;
}

/// What a kernel on the buffer's own device would read.
Buffer<int16_t> on_device(Buffer<int16_t> buffer) {
    EXPECT_EQ(buffer.get()->copy_to_device(buffer.raw_buffer()->device_interface), 0);
    buffer.fill(0);
    buffer.set_host_dirty(false);
    buffer.set_device_dirty(true);
    return on_host(buffer);
}

/// `out += in`, so that the output's old values count too.
Callable compile_accumulate(const Target &target) {
    ImageParam in(Int(16), 2);
    Func out;
    out(x, y) = undef<int16_t>();
    out(x, y) += in(x, y);
    schedule_rows(out, x, y, 4);
    schedule_rows(out.update(), x, y, 4);
    enable(out, target);
    return out.compile_to_callable({in}, target);
}

const Callable &accumulate() {
    static const auto *const callable = new Callable(compile_accumulate(device_target()));
    return *callable;
}

Buffer<int16_t> sum(const Buffer<int16_t> &a, const Buffer<int16_t> &b) {
    Buffer<int16_t> result = a.copy();
    result.for_each_value([](int16_t &total, int16_t term) { total += term; }, b);
    return result;
}

class VulkanForeignBuffers : public testing::Test {
protected:
    Buffer<int16_t> foreign(int first, Side side) const {
        return placed(first, side, device.interface());
    }

    ForeignDevice device{device_interface()};
};

TEST_F(VulkanForeignBuffers, InputsAndOutputsMayBeDirtyOnEitherSide) {
    for (const Side input_side : sides) {
        for (const Side output_side : sides) {
            Buffer<int16_t> in = foreign(1, input_side), out = foreign(1000, output_side);
            const uint64_t handle = out.raw_buffer()->device;
            ASSERT_EQ(accumulate()(in, out), 0);
            EXPECT_EQ(out.raw_buffer()->device, handle);
            EXPECT_EQ(out.raw_buffer()->device_interface, device.interface());
            EXPECT_TRUE(out.device_dirty());
            EXPECT_TRUE(same_values(sum(pattern(1), pattern(1000)), on_host(out)));
            EXPECT_TRUE(same_values(pattern(1), on_host(in)));
            EXPECT_TRUE(same_values(pattern(1), on_device(in)));
        }
    }
}

TEST_F(VulkanForeignBuffers, ACropLeavesTheRestOfItsParentAlone) {
    const std::vector<std::pair<int, int>> window{{3, 21}, {1, 4}};
    Buffer<int16_t> expected = pattern(1000);
    expected.get()->copy_from(sum(pattern(1), pattern(1000)).get()->cropped(window));
    for (const Side side : sides) {
        Buffer<int16_t> in = foreign(1, side), out = foreign(1000, side);
        Runtime::Buffer<int16_t> crop = out.get()->cropped(window);
        ASSERT_EQ(accumulate()(in.get()->cropped(window), crop), 0);
        ASSERT_EQ(crop.copy_to_host(), 0);
        EXPECT_TRUE(same_values(expected, on_host(out)));
        EXPECT_TRUE(same_values(expected, on_device(out)));
    }
}

TEST_F(VulkanForeignBuffers, ACopyThatLooksCleanSeesWhatWasWritten) {
    Buffer<int16_t> in = foreign(1, Side::Both), middle = foreign(1000, Side::Both);
    Runtime::Buffer<int16_t> copy = *middle.get();
    Buffer<int16_t> out = pattern(5);
    ASSERT_EQ(accumulate()(in, middle), 0);
    ASSERT_FALSE(copy.device_dirty());
    ASSERT_EQ(accumulate()(copy, out), 0);
    EXPECT_EQ(out.raw_buffer()->device_interface, device_interface());
    EXPECT_TRUE(same_values(sum(sum(pattern(1), pattern(1000)), pattern(5)), on_host(out)));
}

TEST_F(VulkanForeignBuffers, OneBufferMayBeBothAndHaveNoHostMemory) {
    Buffer<int16_t> buffer = foreign(1, Side::Device);
    uint8_t *host = std::exchange(buffer.raw_buffer()->host, nullptr);
    ASSERT_EQ(accumulate()(buffer, buffer), 0);
    buffer.raw_buffer()->host = host;
    EXPECT_TRUE(same_values(sum(pattern(1), pattern(1)), on_host(buffer)));
}

TEST_F(VulkanForeignBuffers, HostStagesMayShareThemWithKernels) {
    for (const Side side : sides) {
        const Buffer<int16_t> in = foreign(1, side);
        Func out;
        out(x, y) = in(x, y);
        out(x, y) += in(x, y);
        if (side == Side::Host) {
            schedule_rows(out.update(), x, y, 4);
        } else {
            schedule_rows(out, x, y, 4);
            out.update().unscheduled();
        }
        enable(out, device_target());
        Buffer<int16_t> result = foreign(9, side);
        out.realize(result, device_target());
        EXPECT_TRUE(same_values(sum(pattern(1), pattern(1)), on_host(result)));
        EXPECT_TRUE(same_values(sum(pattern(1), pattern(1)), on_device(result)));
    }
}

TEST_F(VulkanForeignBuffers, ACopyStageMayWriteOne) {
    Func doubled, out;
    const Buffer<int16_t> in = foreign(1, Side::Device);
    doubled(x, y) = in(x, y) * 2;
    out(x, y) = doubled(x, y);
    doubled.compute_root();
    out.copy_to_device(DeviceAPI::Vulkan);
    enable(out, device_target());
    Buffer<int16_t> result = foreign(9, Side::Both);
    out.realize(result, device_target());
    EXPECT_TRUE(same_values(sum(pattern(1), pattern(1)), on_host(result)));
}

TEST_F(VulkanForeignBuffers, NothingIsCopiedForABoundsQueryOrABadCall) {
    Buffer<int16_t> out = foreign(1000, Side::Device), query(nullptr, 0, 0), small(2, 2);
    const int copies = device.copies;
    ASSERT_EQ(accumulate()(query, out), 0);
    EXPECT_EQ(query.width(), width);
    EXPECT_THAT(error_of<RuntimeError>([&] { accumulate()(small, out); }),
                testing::HasSubstr("beyond the max"));
    EXPECT_EQ(device.copies, copies);
}

TEST_F(VulkanForeignBuffers, AFailedCopyIsAnErrorAndLosesNothing) {
    Buffer<int16_t> in = foreign(1, Side::Device), out = foreign(1000, Side::Host);
    for (Buffer<int16_t> input : {in, pattern(1)}) {
        device.copies_fail = true;
        EXPECT_NE(error_of<RuntimeError>([&] { accumulate()(input, out); }), "no error");
        device.copies_fail = false;
        EXPECT_TRUE(same_values(pattern(1), on_host(input)));
        EXPECT_TRUE(same_values(pattern(1000), on_host(out)));
    }
}

TEST(VulkanOwnBuffers, AnUploadAheadOfTimeIsWhatThePipelineReads) {
    const Callable &run = accumulate();
    Buffer<int16_t> in = placed(1, Side::Device, device_interface()), out = pattern(1000);
    const uint64_t handle = in.raw_buffer()->device;
    ASSERT_EQ(run(in, out), 0);
    EXPECT_EQ(in.raw_buffer()->device, handle);
    EXPECT_TRUE(same_values(sum(pattern(1), pattern(1000)), on_host(out)));
}

/// Halide's Vulkan runtime trips the validation layer, and may crash as the process ends.
[[noreturn]] void run_with_halides_interface() try {
    unsetenv("VK_INSTANCE_LAYERS");
    const Callable run = compile_accumulate(core_target());
    const auto *halides = get_device_interface_for_device_api(DeviceAPI::Vulkan, core_target());
    bool same = halides != nullptr && halides != device_interface();
    // The crops stay alive, since Halide 21's Vulkan allocator frees a buffer with its last crop.
    std::list<Runtime::Buffer<int16_t>> crops;
    for (const Side side : sides) {
        Buffer<int16_t> in = placed(1, side, halides), out = placed(1000, side, halides);
        Runtime::Buffer<int16_t> &crop = crops.emplace_back(out.get()->cropped(0, 3, 21));
        Buffer<int16_t> expected = pattern(1000);
        expected.get()->copy_from(sum(pattern(1), pattern(1000)).get()->cropped(0, 3, 21));
        same = same && run(in, crop) == 0 && crop.copy_to_host() == 0 &&
               same_values(expected, on_host(out)) && same_values(expected, on_device(out));
    }
    std::_Exit(same ? 0 : 1);
} catch (const Error &error) {
    std::cerr << error.what();
    std::_Exit(1);
}

// Halide's runtime can't open a device that has no optional types.
TEST(VulkanWideTypesHalideBuffers, WorkByWayOfHostMemory) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(run_with_halides_interface(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace lanewise::test::stand_ins
