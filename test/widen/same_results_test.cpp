// A widened kernel gives what the CPU gives, and touches nothing else.
#include "fuzz/interpreted_kernels.h"
#include "printers/api_pipeline.h"
#include "widen/schedules.h"

namespace lanewise::test {
namespace {

constexpr int frame_width = 336, frame_height = 12;

/// A schedule for the CPU and for a device, on an input of noise.
class WidenedSchedule : public testing::TestWithParam<PlainSchedule> {
protected:
    void SetUp() override {
        input_.set(noise(GetParam().input_type, {3 * frame_width, 3 * frame_height}));
        cpu_ = Pipeline(GetParam().build(input_, false));
    }

    Func on_gpu() const { return GetParam().build(input_, true); }

    /// Realizes crops of larger images, and returns those images, so that a stray store shows.
    static std::vector<Buffer<>> realize_crop(Pipeline &pipeline, const Target &target, int left,
                                              int width, int height) {
        std::vector<Buffer<>> frames, crops;
        for (const Type type : pipeline.outputs()[0].types()) {
            Buffer<> &frame = frames.emplace_back(noise(type, {frame_width, frame_height}, 7));
            if (target.has_gpu_feature()) {
                frame.set_host_dirty();
                EXPECT_EQ(frame.copy_to_device(device_interface()), 0);
            }
            crops.emplace_back(frame.get()->cropped(0, left, width).cropped(1, 1, height));
        }
        pipeline.realize(Realization(std::move(crops)), target);
        for (Buffer<> &frame : frames) {
            frame.set_device_dirty(target.has_gpu_feature());
            EXPECT_EQ(frame.copy_to_host(), 0);
        }
        return frames;
    }

    void expect_same_crop(Pipeline &gpu, int left, int width, int height) {
        const auto expected = realize_crop(cpu_, get_host_target(), left, width, height);
        const auto actual = realize_crop(gpu, device_target(), left, width, height);
        for (size_t i = 0; i < expected.size(); i++) {
            EXPECT_TRUE(same_values(expected[i], actual[i])) << width << " from " << left;
        }
    }

    ImageParam input_{GetParam().input_type, 2, "in"};
    Pipeline cpu_;
};

using VulkanWidening = WidenedSchedule;

TEST_P(VulkanWidening, GivesTheCpusResultAtAnySizeAndAlignment) {
    Options options = always_widening();
    int width = 0;
    options.on_kernel = [&](const CompiledKernel &kernel) { width = kernel.widened_by; };
    Pipeline gpu(on_gpu());
    enable(gpu, device_target(), options);
    expect_same_crop(gpu, 0, 320, 8);
    expect_same_crop(gpu, 3, 331, 9);
    expect_same_crop(gpu, 16, 65, 5);
    EXPECT_GT(width, 1);
}

using WideningVulkanWideTypes = WidenedSchedule;

TEST_P(WideningVulkanWideTypes, HasNoRaceAndNoAccessOutOfBounds) {
    struct Interpret : IRMutator {
        InterpretedKernels kernels{InterpretedKernels::Widen::Yes};
        using IRMutator::mutate;
        Stmt mutate(const Stmt &pipeline) override { return kernels.replace_kernels(pipeline); }
    } pass;
    Pipeline gpu(on_gpu());
    gpu.add_custom_lowering_pass(&pass, nullptr);
    gpu.set_jit_externs(InterpretedKernels::externs());
    enable(gpu, device_target());
    expect_same_crop(gpu, 0, 299, 4);
    EXPECT_EQ(pass.kernels.fault(), "");
}

using SlowWideningApis = WidenedSchedule;

TEST_P(SlowWideningApis, GivesTheCpusResult) {
    const std::vector<int> extents{331, 9};
    const Realization expected = cpu_.realize(extents, get_host_target());
    for (const DeviceAPI api : {DeviceAPI::Metal, DeviceAPI::OpenCL}) {
        const ApiPipeline pipeline(on_gpu(), api, always_widening());
        std::vector<Buffer<>> buffers;
        for (const Type type : cpu_.outputs()[0].types()) {
            buffers.emplace_back(type, extents);
        }
        Realization actual(std::move(buffers));
        EXPECT_EQ(pipeline.run(actual).message, "") << api;
        for (size_t i = 0; i < expected.size(); i++) {
            EXPECT_TRUE(same_values(expected[i], actual[i])) << api;
        }
        // The code that frees it goes with the pipeline.
        EXPECT_EQ(input_.get().device_free(), 0);
        input_.get().set_host_dirty();
    }
}

INSTANTIATE_TEST_SUITE_P(, VulkanWidening, testing::ValuesIn(plain_schedules()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, WideningVulkanWideTypes, testing::ValuesIn(plain_schedules()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, SlowWideningApis, testing::ValuesIn(plain_schedules()),
                         testing::PrintToStringParamName());

TEST(VulkanWideningCalls, AnImageMayBeUpdatedInPlace) {
    ImageParam in(UInt(8), 2);
    const Var x, y, xi, yi;
    Func f;
    f(x, y) = in(x, y) * 3 + 1;
    f.gpu_tile(x, y, xi, yi, 16, 4, TailStrategy::GuardWithIf);
    enable(f, device_target(), always_widening());
    for (const int width : {320, 331}) {
        Buffer<uint8_t> image = noise(UInt(8), {width, 9}), expected = image.copy();
        expected.for_each_value([](uint8_t &value) { value = value * 3 + 1; });
        image.set_host_dirty();
        in.set(image);
        f.realize(image, device_target());
        image.copy_to_host();
        EXPECT_TRUE(same_values(expected, image));
    }
}

TEST(VulkanWideningCalls, ABoundMayBeAnyInteger) {
    constexpr int lowest = std::numeric_limits<int>::min(),
                  highest = std::numeric_limits<int>::max();
    const Var x, xi;
    Param<int> bound;
    Func cpu, gpu;
    for (const Func &f : {cpu, gpu}) {
        f(x) = {min(x, bound), max(x, bound), max(x, lowest + 3) ^ min(x, highest - 3)};
    }
    // Halide's own partitioning overflows on these.
    enable(gpu.gpu_tile(x, xi, 16).never_partition_all(), device_target(), always_widening());
    for (const int value : {lowest, lowest + 5, 0, 100, highest - 5, highest}) {
        bound.set(value);
        const Realization expected = cpu.realize({300}),
                          actual = gpu.realize({300}, device_target());
        for (size_t i = 0; i < expected.size(); i++) {
            EXPECT_TRUE(same_values(expected[i], actual[i])) << value;
        }
    }
}

TEST(VulkanWideningCalls, OnePipelineServesLargeAndSmallImages) {
    const Var x, y, xi, yi;
    Func f;
    f(x, y) = cast<uint8_t>(x * 7 + y);
    Func cpu;
    cpu(x, y) = cast<uint8_t>(x * 7 + y);
    f.gpu_tile(x, y, xi, yi, 16, 16);
    enable(f, device_target());
    for (const int size : {33, 1027}) {
        EXPECT_TRUE(
            same_values(cpu.realize({size, size})[0], f.realize({size, size}, device_target())[0]));
    }
}

// The runtime has to bound the indices of both kinds of block, to launch the grid in parts.
TEST(VulkanWideningBindings, AnImageMayBeLargerThanABinding) {
    const Var x, y, xi, yi;
    for (const std::vector<int> &size : {std::vector{1000, 300}, {300'001, 1}}) {
        const Buffer<uint8_t> image = noise(UInt(8), size);
        const auto build = [&] {
            const Func clamped = BoundaryConditions::repeat_edge(image);
            Func f;
            f(x, y) = clamped(x - 1, y) + clamped(x + 1, y);
            return f;
        };
        Func f = build();
        f.gpu_tile(x, y, xi, yi, 16, 1);
        EXPECT_TRUE(same_values(build().realize(size)[0],
                                run_on_device(f, size, device_target(), always_widening())[0]));
    }
}

}  // namespace
}  // namespace lanewise::test
