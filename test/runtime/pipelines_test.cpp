// The runtime under pipelines that Halide and Lanewise compile just in time.
#include <gmock/gmock.h>

#include <thread>

#include "driver/jit.h"
#include "support/pipelines.h"

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const Var x("x"), y("y"), thread("thread");

/// `out(x, y) = in(x, y) + addend`, at `lanes` lanes, for any strides but the innermost.
Callable compile_add(Type type, int lanes) {
    ImageParam input(type, 2, "input");
    Param<int32_t> addend("addend");
    Func add("add");
    add(x, y) = input(x, y) + cast(type, addend);
    schedule_rows(add, x, y, lanes);
    enable(add, device_target());
    return add.compile_to_callable({input, addend}, device_target());
}

template <typename T>
void expect_crops_keep_their_neighbours(int lanes) {
    const Callable add = compile_add(type_of<T>(), lanes);
    Buffer<T> input = noise(type_of<T>(), {96, 6});
    input.set_host_dirty();
    ASSERT_EQ(input.copy_to_device(device_interface()), 0);
    for (const auto &[left, width] : {std::pair{0, 64}, {1, 64}, {2, 33}, {3, 1}, {16, 80}}) {
        Buffer<T> output = noise(type_of<T>(), {96, 6}, 2);
        Buffer<T> expected = output.copy();
        output.set_host_dirty();
        ASSERT_EQ(output.copy_to_device(device_interface()), 0);
        Buffer<T> from(input.get()->cropped({{left, width}, {1, 4}}));
        Buffer<T> to(output.get()->cropped({{left, width}, {1, 4}}));
        ASSERT_TRUE(from.has_device_allocation() && to.has_device_allocation());
        ASSERT_EQ(add(from, 3, to), 0);
        to.for_each_element([&](int i, int j) { expected(i, j) = input(i, j) + 3; });
        output.set_device_dirty();
        ASSERT_EQ(output.copy_to_host(), 0);
        EXPECT_TRUE(same_values(expected, output)) << "from " << left;
    }
}

TEST(VulkanRuntime, CropsAtAnyOffsetKeepTheirNeighbours) {
    expect_crops_keep_their_neighbours<uint8_t>(16);
    expect_crops_keep_their_neighbours<uint32_t>(4);
}

TEST(VulkanRuntime, SlicesOfCropsOfCropsAreInputsAndOutputs) {
    const Callable add = compile_add(UInt(8), 8);
    Buffer<uint8_t> volume = noise(UInt(8), {45, 4, 7});
    volume.set_min(-20, -1, -3);
    Buffer<uint8_t> expected = volume.copy();
    volume.set_host_dirty();
    ASSERT_EQ(volume.copy_to_device(device_interface()), 0);
    for (const auto &[left, width] : {std::pair{-19, 41}, {-7, 9}, {0, 0}, {2, 1}}) {
        const auto inner =
            volume.get()->cropped(0, -19, 43).cropped({{left, width}, {0, 3}, {-2, 4}});
        Buffer<uint8_t> from(inner.sliced(1, 0)), to(inner.sliced(1, 2));
        ASSERT_TRUE(from.has_device_allocation() && to.has_device_allocation());
        ASSERT_EQ(add(from, left, to), 0);
        for (int i = left; i < left + width; i++) {
            for (int k = -2; k < 2; k++) {
                expected(i, 2, k) = expected(i, 0, k) + left;
            }
        }
    }
    volume.set_device_dirty();
    ASSERT_EQ(volume.copy_to_host(), 0);
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), volume.begin()));
}

TEST(VulkanRuntime, OnePipelineRunsTwoHundredKernelsInOrder) {
    constexpr uint32_t kernels = 200;
    Func hash("hash");
    hash(x) = cast<uint32_t>(x);
    hash.bound(x, 0, 8).gpu_blocks(x);
    for (uint32_t i = 1; i < kernels; i++) {
        hash(x) = hash(x) * 31 + static_cast<int>(i);
        hash.update(static_cast<int>(i) - 1).gpu_blocks(x);
    }
    const Buffer<uint32_t> result = run_on_device(hash, {8})[0];
    for (int element = 0; element < 8; element++) {
        uint32_t expected = element;
        for (uint32_t i = 1; i < kernels; i++) {
            expected = expected * 31 + i;
        }
        EXPECT_EQ(result(element), expected);
    }
}

TEST(VulkanRuntime, ThreadsFeedOneCallsOutputToTheNext) {
    const std::array<Callable, 2> pipelines{compile_add(Int(32), 1), compile_add(Int(32), 4)};
    std::vector<std::thread> threads;
    threads.reserve(8);
    for (int t = 0; t < 8; t++) {
        threads.emplace_back([&, t] {
            // The rows go upwards in memory.
            std::vector<int32_t> memory(40 * 3, t);
            memory[0] = 1000;
            const std::array<halide_dimension_t, 2> shape{{{0, 40, 1}, {0, 3, -40}}};
            Buffer<int32_t> image(&memory[80], 2, shape.data());
            image.set_host_dirty();
            for (int i = 0; i < 25; i++) {
                Buffer<int32_t> next(40, 3);
                ASSERT_EQ(pipelines[(t + i) % 2](image, t, next), 0);
                image.set_device_dirty(false);
                image = next;
            }
            ASSERT_EQ(image.copy_to_host(), 0);
            image.for_each_element([&](int i, int j) {
                EXPECT_EQ(image(i, j), (i == 0 && j == 2 ? 1000 : t) + 25 * t);
            });
        });
    }
    for (std::thread &worker : threads) {
        worker.join();
    }
}

TEST(VulkanRuntime, AChainCrossesBetweenHostAndDevice) {
    const Buffer<> input = noise(Int(32), {32, 5});
    EXPECT_TRUE(same_as_cpu(
        [&](bool on_gpu) {
            Func previous = lambda(x, y, input(x, y) / 2);
            for (int i = 0; i < 21; i++) {
                Func stage;
                stage(x, y) = previous(31 - x, y) / 2 + i;
                stage.compute_root();
                if (on_gpu && i != 18) {
                    schedule_rows(stage, x, y, 1);
                }
                previous = stage;
            }
            return previous;
        },
        {32, 5}));
}

TEST(VulkanRuntime, ScheduledCopiesMoveTiles) {
    const Buffer<> input = noise(Int(32), {40, 12});
    EXPECT_TRUE(same_as_cpu(
        [&](bool on_gpu) {
            Func on_host, on_device, result;
            on_host(x, y) = input(x, y) / 3;
            on_device(x, y) = on_host(x + 1, y) / 2 + y;
            result(x, y) = on_device(x, y) - x;
            if (on_gpu) {
                const Var tile;
                result.split(y, tile, y, 4);
                on_host.compute_root().in().compute_at(result, tile).copy_to_device();
                on_device.in().compute_at(result, tile).copy_to_host();
                on_device.compute_at(result, tile).gpu_tile(x, thread, 8);
            }
            Func output;
            output(x, y) = result(x, y);
            result.compute_root();
            if (on_gpu) {
                schedule_rows(output, x, y, 4);
            }
            return output;
        },
        {32, 12}));
}

TEST(VulkanRuntime, ScalarsPastThePushConstantsChangeFromCallToCall) {
    std::vector<Param<int32_t>> weights(48);
    Expr sum = 0;
    for (size_t i = 0; i < weights.size(); i++) {
        sum += select(x == static_cast<int>(i), weights[i], 0);
    }
    Func pick("pick");
    pick(x) = sum;
    pick.gpu_tile(x, thread, 8);
    enable(pick, device_target());
    std::vector<Buffer<int32_t>> outputs;
    for (int call = 0; call < 40; call++) {
        for (int i = 0; i < 48; i++) {
            weights[i].set(100 * call + i);
        }
        pick.realize(outputs.emplace_back(48), device_target());
    }
    for (int call = 0; call < 40; call++) {
        ASSERT_EQ(outputs[call].copy_to_host(), 0);
        outputs[call].for_each_element([&](int i) { EXPECT_EQ(outputs[call](i), 100 * call + i); });
    }
}

TEST(VulkanRuntime, MoreBlocksThanTheDeviceAllowsAllRun) {
    Func rows("rows");
    rows(x, y) = x + 2 * y;
    rows.gpu_blocks(x, y);
    const Buffer<int32_t> result = run_on_device(rows, {2, 70000})[0];
    Buffer<int32_t> expected(2, 70000);
    expected.fill([](int i, int j) { return i + 2 * j; });
    EXPECT_TRUE(same_values(expected, result));
}

TEST(VulkanRuntime, BlockSizesChangeFromCallToCallUpToTheLimits) {
    Param<int32_t> threads("threads"), reach("reach");
    Func squares("squares"), pairs("pairs");
    squares(x) = x * 3;
    pairs(x) = squares(x) + squares(x + reach);
    const Var block, outer;
    pairs.gpu_tile(x, block, thread, threads, TailStrategy::GuardWithIf);
    squares.compute_at(pairs, block)
        .split(x, outer, x, threads, TailStrategy::GuardWithIf)
        .reorder(outer, x)
        .gpu_threads(x);
    enable(pairs, device_target());
    const auto run = [&](int thread_count, int distance) {
        threads.set(thread_count);
        reach.set(distance);
        const Buffer<int32_t> result = pairs.realize({100}, device_target());
        result.for_each_element([&](int i) { EXPECT_EQ(result(i), 6 * i + 3 * distance); });
    };
    run(8, 1);
    EXPECT_THAT(error_of<RuntimeError>([&] { run(5000, 1); }),
                AllOf(HasSubstr("kernel pairs"), HasSubstr("needs 5000 threads"),
                      HasSubstr("maxComputeWorkGroupSize")));
    run(13, 200);
    EXPECT_THAT(error_of<RuntimeError>([&] { run(8, 1 << 20); }),
                AllOf(HasSubstr("kernel pairs"), HasSubstr("maxComputeSharedMemorySize")));
    // In 32 bits, this many bytes would wrap to a few.
    EXPECT_THAT(error_of<RuntimeError>([&] { run(8, 1 << 30); }),
                HasSubstr("maxComputeSharedMemorySize"));
    run(8, 1);
}

TEST(VulkanRuntime, ResultsOutliveTheirPipelineAndHalidesSharedRuntime) {
    Buffer<int32_t> zeros(16, 2), first(16, 2), second(16, 2);
    zeros.fill(0);
    ASSERT_EQ(compile_add(Int(32), 4)(zeros, 5, first), 0);
    ASSERT_TRUE(first.device_dirty());
    JITSharedRuntime::release_all();
    ASSERT_EQ(compile_add(Int(32), 1)(first, 2, second), 0);
    ASSERT_EQ(first.copy_to_host(), 0);
    ASSERT_EQ(second.copy_to_host(), 0);
    EXPECT_TRUE(first.get()->all_equal(5));
    EXPECT_TRUE(second.get()->all_equal(7));
}

}  // namespace
}  // namespace lanewise::test
