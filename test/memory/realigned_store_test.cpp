// Wide stores into crops and rows of every alignment.
#include "support/pipelines.h"

#include <gmock/gmock.h>

#include <fmt/format.h>

namespace lanewise::test {
namespace {

struct RowCopy {
    RowCopy(Type type, int lanes, int threads_x, int threads_y) : in(type, 2) {
        const Var x("x"), y("y"), lane("lane"), thread_x("thread_x"), thread_y("thread_y");
        f(x, y) = max(in(x, y), in(x + 1, y));
        // Shifted tails and guarded rows break the runs of neighbouring threads.
        f.split(x, x, lane, lanes, TailStrategy::ShiftInwards).vectorize(lane);
        f.gpu_tile(x, y, thread_x, thread_y, threads_x, threads_y, TailStrategy::GuardWithIf);
        reference(x, y) = max(in(x, y), in(x + 1, y));
    }

    /// The output is a crop at `first` of a larger image, all of which is compared.
    testing::AssertionResult agrees(const Callable &call, int first, int width, int stride) {
        Buffer<> source = noise(in.type(), {stride + 2, 19}, 1);
        Buffer<> expected = noise(in.type(), {stride, 19}, 2), actual = expected.copy();
        in.set(source);
        Buffer<> part(expected.get()->cropped(0, first, width));
        reference.realize(part);

        actual.set_host_dirty();
        actual.copy_to_device(device_interface());
        {
            Runtime::Buffer<> crop = actual.get()->cropped(0, first, width);
            call(source, crop.raw_buffer());
        }
        actual.set_device_dirty();
        actual.copy_to_host();
        return same_values(expected, actual) << fmt::format(" at {} of {}", first, stride);
    }

    Callable compile(const Target &target) {
        enable(f, target);
        return f.compile_to_callable({in}, target);
    }

    ImageParam in;
    Func f, reference;
};

TEST(VulkanRealignedStores, ChangeTheirOwnElementsAndNoOthers) {
    const std::tuple<Type, int, int, int> cases[] = {
        {UInt(8), 16, 32, 2}, {UInt(8), 8, 3, 5},  {UInt(8), 4, 8, 1},    {Int(8), 48, 4, 4},
        {UInt(8), 18, 8, 1},  {Int(16), 8, 1, 16}, {UInt(16), 12, 16, 4}, {Float(32), 4, 5, 3}};
    for (const Target &target : {device_target(), core_target()}) {
        for (const auto &[type, lanes, threads_x, threads_y] : cases) {
            RowCopy copy(type, lanes, threads_x, threads_y);
            const Callable call = copy.compile(target);
            SCOPED_TRACE(fmt::format("{} x {} for {}", type, lanes, target.to_string()));
            EXPECT_TRUE(copy.agrees(call, 0, 701, 701));
            EXPECT_TRUE(copy.agrees(call, 1, 640, 704));
            EXPECT_TRUE(copy.agrees(call, 6, lanes + 1, 99));
        }
    }
}

TEST(RealignedStores, ThreadsShareThemOnlyInAPureDefinition) {
    const ImageParam in(UInt(8), 2);
    const Var x("x"), y("y");
    Func f;
    f(x, y) = in(x, y);
    f(x, y) = in(x, y + 1);
    schedule_rows(f, x, y, 16, TailStrategy::RoundUp);
    schedule_rows(f.update(), x, y, 16, TailStrategy::RoundUp);
    const std::vector<CompiledKernel> kernels = compile_kernels(f);
    ASSERT_EQ(kernels.at(0).variants.size(), 3);
    EXPECT_THAT(kernels[0].variants[1].features,
                testing::Contains("VK_SUBGROUP_FEATURE_SHUFFLE_BIT"));
    EXPECT_EQ(kernels.at(1).variants.size(), 2);
}

void promise_alignment(OutputImageParam buffer) {
    buffer.set_host_alignment(16);
    buffer.dim(0).set_min(0).set_extent(buffer.dim(0).extent() / 16 * 16);
    buffer.dim(1).set_stride(buffer.dim(1).stride() / 16 * 16);
}

TEST(VulkanPromisedAlignment, GivesOneVariantThatStillServesACropOnTheDevice) {
    ImageParam in(UInt(8), 2);
    const Var x("x"), y("y");
    Func doubled, f;
    doubled(x, y) = in(x, y) * 2;
    f(x, y) = doubled(x, y) + 1;
    schedule_rows(doubled.compute_root().align_storage(x, 16), x, y, 16, TailStrategy::RoundUp);
    schedule_rows(f, x, y, 16, TailStrategy::RoundUp);
    promise_alignment(in);
    promise_alignment(f.output_buffer());
    for (const CompiledKernel &kernel : compile_kernels(f, device_target())) {
        ASSERT_EQ(kernel.variants.size(), 1) << summary(kernel);
        for (const MemoryAccess &access : kernel.variants[0].accesses) {
            EXPECT_THAT(access.widths, testing::ElementsAre(16)) << summary(kernel);
        }
    }

    // A buffer without a host pointer passes Halide's check wherever it starts.
    Buffer<uint8_t> source = noise(UInt(8), {160, 3});
    source.set_host_dirty();
    source.copy_to_device(device_interface());
    Runtime::Buffer<uint8_t> crop = source.get()->cropped(0, 3, 128);
    halide_dimension_t shape[] = {{0, 128, 1}, {0, 3, 160}};
    halide_buffer_t on_device = *crop.raw_buffer();
    on_device.host = nullptr;
    on_device.dim = shape;
    Buffer<uint8_t> out(128, 3);
    enable(f, device_target());
    f.compile_to_callable({in}, device_target())(&on_device, out);
    out.copy_to_host();
    out.for_each_element([&](int i, int j) {
        ASSERT_EQ(out(i, j), static_cast<uint8_t>(source(i + 3, j) * 2 + 1));
    });
}

}  // namespace
}  // namespace lanewise::test
