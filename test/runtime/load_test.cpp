// Long runs, and many threads at once.
#include <lanewise/runtime.h>
#include <malloc.h>

#include <atomic>
#include <thread>

#include "kernels.h"
#include "spy.h"

namespace {

thread_local int heap_allocations = 0;

}  // namespace

// The linker sends the calls to operator new in this program's own code here, and not a driver's.
extern "C" void *__real__Znwm(size_t size);
extern "C" void *__wrap__Znwm(size_t size) {
    heap_allocations++;
    return __real__Znwm(size);
}

extern "C" [[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();

namespace lanewise::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Load = RuntimeTest;
using Threads = RuntimeTest;

/// Of the whole process, the driver included.
size_t heap_bytes() {
    if (__sanitizer_get_current_allocated_bytes != nullptr) {
        return __sanitizer_get_current_allocated_bytes();
    }
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

TEST_F(Load, ASteadyCallCreatesNothingAndSubmitsTwice) {
    Ints input = counting(16);
    Ints output(16);
    for (int i = 0; i < 10; i++) {
        ASSERT_EQ(chain(input, output, 32), 0);
    }
    const std::map<std::string, int> before = spy().calls;
    const uint64_t bytes = spy().allocated_bytes;
    const int allocations = heap_allocations;
    ASSERT_GT(allocations, 0);
    constexpr int calls = 100;
    for (int i = 0; i < calls; i++) {
        chain(input, output, 32);
    }
    EXPECT_EQ(heap_allocations, allocations);
    EXPECT_EQ(spy().allocated_bytes, bytes);
    for (const auto &[call, count] : before) {
        if (call.find("vkCreate") == 0 || call == "vkAllocateMemory") {
            EXPECT_EQ(spy().calls[call], count) << call;
        }
    }
    EXPECT_EQ(spy().calls["vkQueueSubmit"] - before.at("vkQueueSubmit"), 2 * calls);
    EXPECT_EQ(values(output), counting_values(16, 32));
}

TEST_F(Load, SteadyCopiesAndChecksAllocateNothing) {
    for (const char *direct : {"1", "0"}) {
        set("LANEWISE_DIRECT_COPIES", direct);
        {
            Ints input(16);
            Ints output(16);
            int allocations = 0;
            for (int i = 0; i < 60; i++) {
                allocations = i <= 40 ? heap_allocations : allocations;
                input.fill(i);
                ASSERT_EQ((Call{1, KernelIndex::Checked, i}(input, output)), 0);
                ASSERT_EQ(output.copy_to_host(), 0);
                ASSERT_TRUE(output.all_equal(2 * i + 1));
            }
            EXPECT_EQ(heap_allocations, allocations);
        }
        release_device();
    }
}

TEST_F(Load, MemoryIsFlatOverAHundredThousandCalls) {
    // The layer's own memory would hide the runtime's.
    in_new_process(Validation::Off, [] {
        Ints total = counting(4);
        const auto run = [&](int calls) {
            for (int i = 0; i < calls; i++) {
                // Each call has a new buffer, whose size and thread count keep changing.
                Ints temporary(nullptr, 4 << i % 9);
                Call call{1, i % 100 == 0 ? KernelIndex::Checked : KernelIndex::Add, 0, 4 + i % 3};
                ASSERT_EQ(temporary.device_malloc(device), 0);
                ASSERT_EQ(call(total, total), 0);
                ASSERT_EQ(i % 10 == 0 ? lanewise_flush(nullptr) : 0, 0);
                ASSERT_EQ(i % 500 == 0 ? total.copy_to_host() : 0, 0);
            }
            ASSERT_EQ(total.copy_to_host(), 0);
        };
        run(2000);  // enough for each batch in the ring to have held each kind of command
        const int allocations = heap_allocations;
        const uint64_t on_device = spy().allocated_bytes;
        ASSERT_GT(heap_bytes(), 0U);
        const auto stays_flat = [&] {
            const size_t on_host = heap_bytes();
            run(100000);
            return heap_bytes() < on_host + 200000;  // two bytes a call
        };
        // NVIDIA's driver adds 64 KiB to each command pool, once. A leak shows both times.
        const bool flat_at_once = stays_flat();
        EXPECT_TRUE(flat_at_once || stays_flat());
        EXPECT_EQ(heap_allocations, allocations);
        EXPECT_EQ(spy().allocated_bytes, on_device);
        EXPECT_EQ(values(total), counting_values(4, flat_at_once ? 102000 : 202000));
    });
}

void on_eight_threads(const std::function<void(int thread)> &body) {
    std::array<std::thread, 8> threads;
    for (size_t i = 0; i < threads.size(); i++) {
        threads[i] = std::thread(body, i);
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
}

void check_statuses(int thread) {
    for (int i = 0; i < 20; i++) {
        const bool fails = (i + thread) % 2 == 0;
        const int32_t bad = -1 - 100 * thread - i;
        Ints input = counting(50, thread);
        input(17) = fails ? bad : input(17);
        Ints checked(50);
        Call call{0, KernelIndex::Checked, i};
        ASSERT_EQ(call(input, checked), 0);
        EXPECT_THAT(call.status, ElementsAre(fails ? 1 : 0, fails ? bad : 0));
        Ints output(50);
        ASSERT_EQ(chain(checked, output, 1 + thread), 0);
        EXPECT_EQ(values(output)[49], 49 + thread + i + 1 + thread);
    }
}

TEST_F(Threads, EachCallHasAStatusAndSpilledWordsOfItsOwn) {
    for (const char *direct : {"1", "0"}) {
        set("LANEWISE_DIRECT_COPIES", direct);
        on_eight_threads(check_statuses);
        release_device();
    }
}

TEST_F(Threads, EachMayWorkOnItsOwnCropOfOneBuffer) {
    for (const char *direct : {"1", "0"}) {
        set("LANEWISE_DIRECT_COPIES", direct);
        spy().incoherent_memory = true;
        {
            Ints whole = counting(8 * 13);
            ASSERT_EQ(whole.copy_to_device(device), 0);
            std::array<Ints, 8> crops;
            for (int i = 0; i < 8; i++) {
                crops[i] = whole.cropped(0, 13 * i, 13);
            }
            on_eight_threads([&](int thread) {
                Ints &crop = crops[thread];
                for (int i = 0; i < 10; i++) {
                    ASSERT_EQ(Call{}(crop, crop), 0);
                    ASSERT_EQ(crop.copy_to_host(), 0);
                    crop.for_each_value([](int32_t &value) { value += 100; });
                    crop.set_host_dirty();
                }
                ASSERT_EQ(crop.copy_to_device(device), 0);
            });
            whole.set_device_dirty();
            EXPECT_EQ(values(whole), counting_values(8 * 13, 1010));
        }
        release_device();
    }
}

TEST_F(Threads, OneMayReleaseTheDeviceWhileOthersUseIt) {
    on_eight_threads([](int thread) {
        for (int i = 0; i < 5; i++) {
            Ints input = counting(30, i);
            Ints output(30);
            ASSERT_EQ(chain(input, output, 1 + thread), 0);
            if (thread == 0) {
                release_device();
            }
            EXPECT_EQ(values(output), counting_values(30, i + 1 + thread));
        }
    });
}

TEST_F(Threads, AllGetRightValuesOrAnErrorWhenTheDeviceIsLost) {
    std::atomic<int> submissions{0};
    spy().fault = [&](const std::string &call) {
        return call == "vkQueueSubmit" && ++submissions == 30 ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
    };
    std::atomic<int> failures{0};
    on_eight_threads([&](int thread) {
        for (int successes = 0; successes < 10;) {
            Ints input = counting(30, thread);
            Ints output(30);
            if (Call{successes, KernelIndex::Checked}(input, output) != 0 ||
                chain(output, output, 3) != 0 || output.copy_to_host() != 0) {
                failures++;
                std::this_thread::yield();
                continue;
            }
            EXPECT_EQ(values(output), counting_values(30, thread + successes++ + 3));
        }
    });
    EXPECT_GT(failures, 0);
    EXPECT_THAT(take_errors(), HasSubstr("vkQueueSubmit failed with VK_ERROR_DEVICE_LOST"));
    EXPECT_EQ(spy().calls["vkCreateDevice"], 2);
}

TEST_F(Threads, OneThatWaitsDoesNotHoldOthersUp) {
    Ints first = counting(8);
    Ints second = counting(8);
    ASSERT_EQ(second.copy_to_device(device), 0);
    std::atomic<bool> interrupted{false};
    spy().fault = [&](const std::string &call) {
        // Were the lock held here, this would never return.
        if (call == "vkWaitForFences" && !interrupted.exchange(true)) {
            std::thread([&] { EXPECT_EQ(Call{5}(second, second), 0); }).join();
        }
        return VK_SUCCESS;
    };
    ASSERT_EQ((Call{1, KernelIndex::Checked}(first, first)), 0);
    EXPECT_TRUE(interrupted);
    EXPECT_EQ(values(first), counting_values(8, 1));
    EXPECT_EQ(values(second), counting_values(8, 5));
}

}  // namespace
}  // namespace lanewise::test
