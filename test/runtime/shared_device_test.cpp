// Compiled pipelines on an application's device, through the JIT's copy of <lanewise/vulkan.h>.
#include <gmock/gmock.h>

#include <future>

#include "ir/kernel.h"
#include "support/application.h"
#include "support/pipelines.h"

namespace lanewise::test {
namespace {

namespace shared_device {

std::atomic<int> compiles{0};
uint32_t binding_limit = 0;
VkInstance instance = VK_NULL_HANDLE;

#define REAL(name) reinterpret_cast<PFN_##name>(system_loader()(instance, #name))

/// Counts compiles, and reports `binding_limit` unless that is zero.
PFN_vkVoidFunction loader(VkInstance asker, const char *name) {
    instance = asker != VK_NULL_HANDLE ? asker : instance;
    if (name == std::string("vkGetPhysicalDeviceProperties") && binding_limit != 0) {
        return reinterpret_cast<PFN_vkVoidFunction>(
            +[](VkPhysicalDevice device, VkPhysicalDeviceProperties *properties) {
                REAL(vkGetPhysicalDeviceProperties)(device, properties);
                properties->limits.maxStorageBufferRange = binding_limit;
            });
    }
    if (name == std::string("vkGetDeviceProcAddr")) {
        return reinterpret_cast<PFN_vkVoidFunction>(+[](VkDevice device, const char *wanted) {
            return wanted != std::string("vkCreateShaderModule")
                       ? REAL(vkGetDeviceProcAddr)(device, wanted)
                       : reinterpret_cast<PFN_vkVoidFunction>(
                             +[](VkDevice owner, const VkShaderModuleCreateInfo *info,
                                 const VkAllocationCallbacks *, VkShaderModule *module) {
                                 compiles++;
                                 return REAL(vkCreateShaderModule)(owner, info, nullptr, module);
                             });
        });
    }
    return system_loader()(asker, name);
}

#undef REAL

}  // namespace shared_device

/// The application's device is the default one during each test.
class VulkanSharedDevice : public testing::Test {
protected:
    void lend(uint32_t binding_limit = 0) {
        application_.reset();
        expect_success(lanewise_vulkan_close(nullptr));
        shared_device::binding_limit = binding_limit;
        application_.emplace(Application::Options{shared_device::loader}).lend_to(nullptr);
    }

    void SetUp() override { lend(); }

    /// `shape` with bytes of `memory` as its device side, and no host side.
    static Buffer<> wrapped(const Buffer<> &shape, const Application::Buffer &memory,
                            uint64_t offset) {
        Buffer<> buffer(shape.type(), nullptr, shape.dimensions(), shape.raw_buffer()->dim);
        const lanewise_vulkan_range_t range{memory.handle, offset, shape.size_in_bytes()};
        expect_success(lanewise_vulkan_wrap_buffer(nullptr, buffer.raw_buffer(), &range));
        return buffer;
    }

    std::optional<Application> application_;
    const Target target_ = device_target();
    Var x{"x"}, y{"y"}, c{"c"}, xi{"xi"}, yi{"yi"};
};

TEST_F(VulkanSharedDevice, RangesOfAnyStartAndLengthAreUsedToTheByte) {
    constexpr uint8_t guard = 0xa5;
    for (const Type type : {UInt(8), UInt(16), UInt(32)}) {
        ImageParam input(type, 1);
        Func f;
        f(x) = input(3 * x) + input(3 * x + 1) + input(3 * x + 2);
        Func on_cpu;
        on_cpu(x) = f(x);
        Callable expected_of = on_cpu.compile_to_callable({input});
        f.split(x, x, xi, 16 / type.bytes(), TailStrategy::GuardWithIf)
            .vectorize(xi)
            .gpu_tile(x, yi, 4, TailStrategy::GuardWithIf);
        enable(f, target_);
        Callable run = f.compile_to_callable({input}, target_);
        for (const int count : {1, 7, 32, 35}) {
            for (const uint64_t first : {0, 1, 2, 4, 19, 64}) {
                const Buffer<> source = noise(type, {3 * count});
                Buffer<> expected(type, count);
                ASSERT_EQ(expected_of(source, expected), 0);

                // The input ends where its VkBuffer does.
                const uint64_t offset = first * type.bytes();
                const auto from = application_->make_buffer(offset + source.size_in_bytes());
                std::memcpy(from.bytes + offset, source.data(), source.size_in_bytes());
                std::vector<uint8_t> bytes(offset + expected.size_in_bytes() + 21, guard);
                const auto to = application_->make_buffer(bytes.size());
                std::copy(bytes.begin(), bytes.end(), to.bytes);
                ASSERT_EQ(run(wrapped(source, from, offset), wrapped(expected, to, offset)), 0);
                application_->wait_until_idle();
                std::memcpy(&bytes[offset], expected.data(), expected.size_in_bytes());
                ASSERT_EQ(std::vector(to.bytes, to.bytes + bytes.size()), bytes)
                    << type << " " << count << " " << first;
            }
        }
    }
}

TEST(LastVariant, ReadsNoMoreThanTheWordsOfItsElements) {
    ImageParam input(Float(32), 1);
    Var x, lane, thread;
    Func f;
    f(x) = input(4 * x) + input(4 * x + 1) + input(4 * x + 2);
    f.split(x, x, lane, 4).vectorize(lane).gpu_tile(x, thread, 4);
    const auto widest_load = [](const Stmt &kernel) {
        int lanes = 0;
        for_each_device_node(kernel, [&](const Expr &e, const std::string &) {
            lanes = std::max(lanes, e.as<Load>() ? e.type().lanes() : 0);
        });
        return lanes;
    };
    const CompiledKernel kernel = compile_kernels(f).at(0);
    EXPECT_EQ(widest_load(kernel.variants.back().ir), 1);
}

TEST_F(VulkanSharedDevice, InterleavedOutputsShareOnePaddedCopy) {
    Func f;
    f(x) = {cast<uint8_t>(x), cast<uint8_t>(100 + x)};
    for (OutputImageParam &output : f.output_buffers()) {
        output.dim(0).set_stride(2);
    }
    f.gpu_tile(x, xi, 4, TailStrategy::GuardWithIf);
    enable(f, target_);
    const auto memory = application_->make_buffer(8);
    std::fill_n(memory.bytes, 8, 9);
    const halide_dimension_t every_other(0, 3, 2);
    const Buffer<> shape(UInt(8), nullptr, 1, &every_other);
    ASSERT_EQ(
        f.compile_to_callable({}, target_)(wrapped(shape, memory, 1), wrapped(shape, memory, 2)),
        0);
    application_->wait_until_idle();
    EXPECT_THAT(std::vector(memory.bytes, memory.bytes + 8),
                testing::ElementsAre(9, 0, 100, 1, 101, 2, 102, 9));
}

TEST_F(VulkanSharedDevice, APreparedPipelineCompilesNothingAtItsFirstCall) {
    ImageParam input(UInt(8), 1);
    Func f;
    f(x) = input(x) + 1;
    f.split(x, x, xi, 16).vectorize(xi).gpu_tile(x, yi, 4);
    enable(f, target_);
    Callable run = f.compile_to_callable({input}, target_);
    Buffer<uint8_t> untouched(64);
    untouched.fill(7);
    std::function<int()> call = [&] { return run(Buffer<uint8_t>(1), untouched); };
    const auto prepare = [&] {
        return lanewise_vulkan_prepare(
            [](void *f) { return (*static_cast<std::function<int()> *>(f))(); }, &call);
    };
    const int before = shared_device::compiles;
    ASSERT_EQ(std::async(std::launch::async, prepare).get(), 0);
    EXPECT_FALSE(untouched.has_device_allocation());
    EXPECT_EQ(shared_device::compiles - before, compile_kernels(f, target_).at(0).variants.size());

    const int prepared = shared_device::compiles;
    ASSERT_EQ(run(untouched, untouched), 0);
    ASSERT_EQ(untouched.copy_to_host(), 0);
    EXPECT_EQ(untouched(63), 8);
    EXPECT_EQ(shared_device::compiles, prepared);
}

TEST_F(VulkanSharedDevice, ASharedArrayOfManySizesIsRightWithFewPipelines) {
    Param<int> reach;
    Func staged, f;
    staged(x) = x * x;
    f(x) = staged(x) + staged(x + reach);
    f.gpu_tile(x, xi, 8);
    const Var inner;
    staged.compute_at(f, x).split(x, inner, xi, 8).gpu_threads(xi);
    reach.set_range(0, Expr());
    enable(f, target_);
    const int before = shared_device::compiles;
    for (int value = 0; value < 240; value += 7) {
        reach.set(value);
        const Buffer<int> result = f.realize({32}, target_);
        ASSERT_EQ(result(31), 31 * 31 + (31 + value) * (31 + value));
    }
    EXPECT_LE(shared_device::compiles - before, 9);
}

TEST_F(VulkanSharedDevice, AConstantServesEveryContextAndOutlivesItsFirst) {
    Buffer<int> table(8);
    table.fill([](int i) { return 10 * i; });
    Func f;
    f(x) = table(x);
    f.gpu_tile(x, xi, 8);
    enable(f, target_);
    EXPECT_EQ(Buffer<int>(f.realize({8}, target_))(7), 70);

    JITUserContext other;
    Application second;
    second.lend_to(&other);
    EXPECT_EQ(Buffer<int>(f.realize(&other, {8}, target_))(7), 70);
    EXPECT_GT(second.times_locked, 0);

    lend();
    EXPECT_EQ(Buffer<int>(f.realize({8}, target_))(7), 70);
}

/// Buffers that are several times as large as a binding.
class VulkanBindingWindows : public VulkanSharedDevice {
protected:
    static constexpr int width = 67, height = 150;

    void SetUp() override { lend(8192); }

    testing::AssertionResult matches(const std::function<Expr()> &value,
                                     const std::function<void(Func &)> &schedule) {
        const auto build = [&](bool on_gpu) {
            Func f("f");
            f(x, y, c) = value();
            if (on_gpu) {
                schedule(f);
            }
            return f;
        };
        return same_as_cpu(build, {width, height, 3});
    }

    std::function<void(Func &)> tiled(int lanes) {
        return [this, lanes](Func &f) {
            const Var lane;
            f.split(x, x, lane, lanes,
                    lanes == 16 ? TailStrategy::GuardWithIf : TailStrategy::ShiftInwards)
                .vectorize(lane)
                .gpu_tile(x, y, xi, yi, 2, 4)
                .gpu_blocks(c);
        };
    }

    const Buffer<> bytes_ = noise(UInt(8), {width, height, 3}),
                   floats_ = noise(Float(32), {width, height, 3});
};

TEST_F(VulkanBindingWindows, StencilsWithEdges) {
    for (const Buffer<> &input : {bytes_, floats_}) {
        const Func edged = BoundaryConditions::repeat_edge(input),
                   zeroed = BoundaryConditions::constant_exterior(input, cast(input.type(), 0));
        for (const int lanes : {2, 16}) {
            EXPECT_TRUE(matches([&] { return edged(x - 1, y - 3, c) + zeroed(x + 2, y + 4, c); },
                                tiled(lanes)));
        }
    }
}

TEST_F(VulkanBindingWindows, MirroredEdges) {
    ImageParam unknown_size(Float(32), 3);
    unknown_size.set(floats_);
    const RDom r(-2, 5);
    for (const Func &mirrored :
         {BoundaryConditions::mirror_image(floats_), BoundaryConditions::mirror_image(unknown_size),
          BoundaryConditions::mirror_interior(floats_),
          BoundaryConditions::mirror_interior(unknown_size)}) {
        EXPECT_TRUE(matches(
            [&] { return mirrored(x - 1, y - 3, c) + sum(mirrored(x + r, y + r, c)); }, tiled(4)));
    }
}

TEST_F(VulkanBindingWindows, FlipsResamplingAndReductions) {
    const Func edged = BoundaryConditions::repeat_edge(floats_);
    Param<float> scale;
    scale.set(0.77F);
    const RDom r(-2, 5);
    EXPECT_TRUE(matches([&] { return floats_(x, height - 1 - y, 2 - c); }, tiled(4)));
    EXPECT_TRUE(
        matches([&] { return edged(x / 2, y / 2, c) + edged(x, y / 2 + y % 3, c); }, tiled(4)));
    EXPECT_TRUE(matches([&] { return edged(x, cast<int>(floor(y * scale)) + 1, c); }, tiled(4)));
    EXPECT_TRUE(matches([&] { return sum(edged(x, y + r, c)); }, tiled(4)));
    EXPECT_TRUE(matches([&] { return edged(x, y + cast<int>(bytes_(x, y, c) % 4), c); }, tiled(4)));
}

TEST_F(VulkanBindingWindows, AHostLoopAndFusedBlocks) {
    const auto plus_one = [&]() -> Expr { return floats_(x, y, c) + 1; };
    EXPECT_TRUE(matches(plus_one, [&](Func &f) { f.gpu_tile(x, xi, 8); }));
    EXPECT_TRUE(matches(plus_one, [&](Func &f) {
        const Var all;
        f.tile(x, y, xi, yi, 8, 2).fuse(x, y, all).gpu_blocks(all).gpu_threads(xi, yi);
    }));
}

TEST_F(VulkanBindingWindows, ABlockThatReachesEverywhereIsRefused) {
    const auto anywhere = [&]() -> Expr {
        return floats_(x, clamp(cast<int>(bytes_(x, y, c)), 0, height - 1), c);
    };
    EXPECT_THAT(matches(anywhere, tiled(4)).message(),
                testing::ContainsRegex("kernel f.*is 8192 .maxStorageBufferRange.*crops"));
}

}  // namespace
}  // namespace lanewise::test
