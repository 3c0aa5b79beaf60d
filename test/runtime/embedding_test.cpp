// The runtime on an application's device, with its buffers and semaphores.
#include <lanewise/vulkan.h>

#include <numeric>
#include <thread>

#include "kernels.h"
#include "spy.h"
#include "support/application.h"
#include "table/features.h"

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Embedding : public RuntimeTest {
protected:
    static Application::Options options() { return {spied_loader}; }

    /// `count` integers of a buffer of the application's, from `first` on.
    static Ints wrap(const Application::Buffer &memory, int first, int count,
                     void *user_context = nullptr) {
        Ints buffer(nullptr, count);
        const lanewise_vulkan_range_t range{memory.handle, 4ULL * first, 4ULL * count};
        expect_success(lanewise_vulkan_wrap_buffer(user_context, buffer, &range));
        return buffer;
    }

    static int32_t *ints(const Application::Buffer &memory) {
        return reinterpret_cast<int32_t *>(memory.bytes);
    }

    static Application::Buffer make_counting(Application &application, int count) {
        const Application::Buffer memory = application.make_buffer(4ULL * count);
        std::iota(ints(memory), ints(memory) + count, 0);
        return memory;
    }

    static std::string refusal(int result) {
        return result != 0 ? lanewise_vulkan_error() : "success";
    }

    static bool has_finished(uint64_t ticket) {
        int finished = -1;
        expect_success(lanewise_vulkan_poll(nullptr, ticket, &finished));
        return finished == 1;
    }
};

TEST_F(Embedding, TheApplicationsDeviceIsUsedUnderItsLockAndLeftAsItWas) {
    Application application(options());
    application.lend_to(nullptr);
    spy().fault = [&](const std::string &call) {
        EXPECT_EQ(application.is_locked, call == "vkQueueSubmit") << call;
        return VK_SUCCESS;
    };
    for (int round = 0; round < 2; round++) {
        Ints input = counting(100), output(100);
        ASSERT_EQ(chain(input, output, 40), 0);
        EXPECT_EQ(values(output), counting_values(100, 40));
        release_device();
    }
    ASSERT_EQ(lanewise_vulkan_close(nullptr), 0);
    spy().fault = nullptr;

    EXPECT_EQ(application.times_locked, spy().calls["vkQueueSubmit"]);
    EXPECT_GE(application.times_locked, 6);
    for (const char *call :
         {"vkCreateDevice", "vkDestroyDevice", "vkDestroyInstance", "vkDeviceWaitIdle"}) {
        EXPECT_EQ(spy().calls[call], 0) << call;
    }
    EXPECT_EQ(spy().allocated_bytes, 0U);
    application.wait_until_idle();
}

TEST_F(Embedding, OnlyWhatTheApplicationEnabledIsUsed) {
    Application::Options bare = options();
    bare.enables_requirements = false;
    Application application(bare);
    application.lend_to(nullptr);
    lanewise_vulkan_properties_t properties;
    ASSERT_EQ(lanewise_vulkan_probe(nullptr, &properties), 0);
    EXPECT_STREQ(properties.target, "host-vulkan-vk_v12");

    Table table;
    table.add_variant().features = table::DotProduct;
    Call call;
    call.table = &table;
    Ints buffer = counting(8);
    EXPECT_NE(call(buffer, buffer), 0);
    EXPECT_THAT(take_errors(), HasSubstr("lacks: shaderIntegerDotProduct"));
    ASSERT_EQ(Call{}(buffer, buffer), 0);
    EXPECT_EQ(values(buffer), counting_values(8, 1));
    EXPECT_EQ(spy().calls["vkAllocateDescriptorSets"], 1);  // descriptors can't be pushed
}

TEST_F(Embedding, TheRequirementsEnableAllThatADeviceOfOurOwnHas) {
    lanewise_vulkan_properties_t own, adopted;
    ASSERT_EQ(lanewise_vulkan_probe(nullptr, &own), 0);
    Application application(options());
    application.lend_to(&application);
    ASSERT_EQ(lanewise_vulkan_probe(&application, &adopted), 0);
    EXPECT_STREQ(adopted.target, own.target);

    const lanewise_vulkan_device_t device = application.description();
    lanewise_vulkan_requirements_t *needs = nullptr;
    ASSERT_EQ(lanewise_vulkan_get_requirements(device.get_instance_proc_addr, device.instance,
                                               device.api_version, device.physical_device, &needs),
              0);
    EXPECT_THAT(
        std::vector<std::string>(needs->feature_names, needs->feature_names + needs->feature_count),
        testing::Contains("shaderIntegerDotProduct"));
    lanewise_vulkan_free_requirements(needs);
}

TEST(EnabledFeatures, AreFoundInEachKindOfStructure) {
    VkPhysicalDeviceFeatures basic{};
    auto one = runtime::tagged<VkPhysicalDeviceVulkan11Features>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
    auto two = runtime::tagged<VkPhysicalDeviceVulkan12Features>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    auto three = runtime::tagged<VkPhysicalDeviceVulkan13Features>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    VkDeviceCreateInfo info{};
    info.pEnabledFeatures = &basic;
    info.pNext = &one;
    one.pNext = &two;
    two.pNext = &three;
    EXPECT_EQ(runtime::features_enabled_by(info), 0U);
    basic.shaderInt64 = one.storageBuffer16BitAccess = two.shaderFloat16 =
        three.shaderIntegerDotProduct = VK_TRUE;
    EXPECT_EQ(runtime::features_enabled_by(info),
              table::Int64 | table::Storage16 | table::Float16 | table::DotProduct);
}

TEST_F(Embedding, ABadDescriptionIsRefusedAndChangesNothing) {
    Application application(options());
    const auto adopt_with = [&](void (*spoil)(lanewise_vulkan_device_t &)) {
        lanewise_vulkan_device_t device = application.description();
        spoil(device);
        return refusal(lanewise_vulkan_adopt(nullptr, &device));
    };
    EXPECT_THAT(refusal(lanewise_vulkan_adopt(nullptr, nullptr)), HasSubstr("is null"));
    EXPECT_THAT(adopt_with([](auto &d) { d.size = 0; }), HasSubstr("sizeof"));
    EXPECT_THAT(adopt_with([](auto &d) { d.get_instance_proc_addr = nullptr; }),
                HasSubstr("get_instance_proc_addr is null"));
    EXPECT_THAT(adopt_with([](auto &d) { d.physical_device = nullptr; }),
                HasSubstr("physical_device is null"));
    EXPECT_THAT(adopt_with([](auto &d) { d.queue = nullptr; }), HasSubstr("queue is null"));
    EXPECT_THAT(adopt_with([](auto &d) { d.api_version = VK_API_VERSION_1_0; }),
                HasSubstr("Vulkan 1.1"));
    EXPECT_THAT(adopt_with([](auto &d) { d.queue_family = 77; }), HasSubstr("queue_family is 77"));
    EXPECT_THAT(adopt_with([](auto &d) { d.unlock_queue = nullptr; }),
                HasSubstr("both or neither"));
    application.lend_to(nullptr);
    EXPECT_THAT(adopt_with([](auto &) {}), HasSubstr("already has a device"));
    EXPECT_THAT(refusal(lanewise_vulkan_open(nullptr)), HasSubstr("already has a device"));
}

TEST_F(Embedding, WrappedRangesAreReadAndWrittenInPlace) {
    Application application(options());
    application.lend_to(nullptr);
    const Application::Buffer memory = make_counting(application, 300);
    Ints input = wrap(memory, 3, 70), middle = wrap(memory, 101, 70),
         output = wrap(memory, 230, 70);
    Ints middle_again = wrap(memory, 101, 70);
    ASSERT_EQ(Call{1000}(input, middle), 0);
    ASSERT_EQ(Call{1000}(middle_again, output), 0);  // needs a barrier, though its handle differs
    ASSERT_EQ(output.device_sync(), 0);

    std::vector<int32_t> expected = counting_values(300, 0);
    std::iota(&expected[101], &expected[171], 1003);
    std::iota(&expected[230], &expected[230] + 70, 2003);
    EXPECT_EQ(std::vector(ints(memory), ints(memory) + 300), expected);
    EXPECT_EQ(spy().calls["vkCmdCopyBuffer"], 0);
    EXPECT_EQ(spy().calls["vkAllocateMemory"], 0);
}

TEST_F(Embedding, WideLoadsAreUsedOnlyWhereTheRangeHasRoomForThem) {
    Application application(options());
    application.lend_to(nullptr);
    const Application::Buffer memory = make_counting(application, 64);
    const auto bonus = [&](int count, int wrapped) {
        Ints input = wrap(memory, 0, wrapped), output(count);
        Ints crop = input.cropped(0, 0, count);
        EXPECT_EQ((Call{0, KernelIndex::Variants}(crop, output)), 0);
        return values(output).at(0);
    };
    EXPECT_EQ(bonus(8, 8), 1000);
    EXPECT_EQ(bonus(7, 8), 1000);
    EXPECT_EQ(bonus(7, 7), 0);
}

TEST_F(Embedding, HalidesOwnCallsWrapDetachAndCopy) {
    Application application(options());
    application.lend_to(nullptr);
    const Application::Buffer memory = make_counting(application, 5);
    Ints buffer = counting(5, 10);
    ASSERT_EQ(buffer.device_wrap_native(device, reinterpret_cast<uint64_t>(memory.handle)), 0);
    ASSERT_EQ(buffer.copy_to_device(device), 0);
    application.wait_until_idle();
    EXPECT_EQ(ints(memory)[4], 14);
    ASSERT_EQ(Call{}(buffer, buffer), 0);
    EXPECT_EQ(values(buffer), counting_values(5, 11));
    ASSERT_EQ(buffer.device_detach_native(), 0);
    EXPECT_FALSE(buffer.has_device_allocation());
    EXPECT_EQ(ints(memory)[4], 15);

    ASSERT_EQ(buffer.device_malloc(device), 0);
    EXPECT_NE(halide_device_detach_native(nullptr, buffer), 0);
    EXPECT_THAT(take_errors(), HasSubstr("Use device_free"));
    EXPECT_TRUE(buffer.has_device_allocation());
}

TEST_F(Embedding, ABadRangeIsRefused) {
    Application application(options());
    const Application::Buffer memory = make_counting(application, 64);
    Ints buffer(nullptr, 8);
    const auto wrap_range = [&](lanewise_vulkan_range_t range) {
        return refusal(lanewise_vulkan_wrap_buffer(&application, buffer, &range));
    };
    EXPECT_THAT(wrap_range({memory.handle, 0, 32}), HasSubstr("Call lanewise_vulkan_adopt first"));
    application.lend_to(&application);
    EXPECT_THAT(wrap_range({memory.handle, 0, 31}),
                HasSubstr("31 bytes: the buffer's shape covers 32"));
    EXPECT_THAT(wrap_range({memory.handle, 2, 32}), HasSubstr("4-byte elements"));
    EXPECT_THAT(wrap_range({memory.handle, 0, VK_WHOLE_SIZE}), HasSubstr("not VK_WHOLE_SIZE"));
    EXPECT_THAT(wrap_range({VK_NULL_HANDLE, 0, 32}), HasSubstr("null"));
    EXPECT_EQ(wrap_range({memory.handle, 0, 32}), "success");
    EXPECT_THAT(wrap_range({memory.handle, 0, 32}), HasSubstr("Free or detach"));
}

TEST_F(Embedding, TheApplicationReadsAResultWhereItIs) {
    Application application(options());
    application.lend_to(nullptr);
    Ints other = counting(50), input = counting(50), output(50);
    ASSERT_EQ(other.copy_to_device(device), 0);
    ASSERT_EQ(Call{7}(input, output), 0);
    lanewise_vulkan_range_t range;
    ASSERT_EQ(lanewise_vulkan_get_buffer(output.cropped(0, 5, 3), &range), 0);
    EXPECT_EQ(range.size, 12U);
    const Application::Buffer seen = application.make_buffer(12);
    application.copy(range, {seen.handle, 0, 12});

    // This must wait for the application's copy, even where the host could write directly.
    output.set_device_dirty(false);
    output.fill(-1);
    ASSERT_EQ(output.copy_to_device(device), 0);
    ASSERT_EQ(output.device_sync(), 0);
    application.wait_until_idle();
    EXPECT_THAT(std::vector(ints(seen), ints(seen) + 3), ElementsAre(12, 13, 14));

    output.set_host_dirty();
    EXPECT_THAT(refusal(lanewise_vulkan_get_buffer(output, &range)), HasSubstr("on the host"));
    EXPECT_THAT(refusal(lanewise_vulkan_get_buffer(Ints(3), &range)),
                HasSubstr("not on Lanewise's device"));
}

TEST_F(Embedding, AFrameWithBinarySemaphoresNeedsNoWaitOnTheHost) {
    Application application(options());
    application.lend_to(nullptr);
    const Application::Buffer source = make_counting(application, 64),
                              shown = application.make_buffer(256);
    const Application::Buffer camera = application.make_buffer(256, Application::Memory::OnDevice);
    const Application::Buffer filtered =
        application.make_buffer(256, Application::Memory::OnDevice);
    VkSemaphore captured = application.make_semaphore(false),
                ready = application.make_semaphore(false);
    Ints input = wrap(camera, 0, 64), output = wrap(filtered, 0, 64);

    application.copy({source.handle, 0, 256}, {camera.handle, 0, 256}, VK_NULL_HANDLE, captured);
    ASSERT_EQ(lanewise_vulkan_wait_semaphore(nullptr, captured, 0), 0);
    ASSERT_EQ(chain(input, output, 3), 0);
    ASSERT_EQ(lanewise_vulkan_signal_semaphore(nullptr, ready, 0), 0);
    application.copy({filtered.handle, 0, 256}, {shown.handle, 0, 256}, ready);
    EXPECT_EQ(spy().calls["vkWaitForFences"], 0);
    application.wait_until_idle();
    EXPECT_EQ(std::vector(ints(shown), ints(shown) + 64), counting_values(64, 3));
}

TEST_F(Embedding, WorkWaitsForATimelineAndCanBePolled) {
    // Debian 12's layer does not follow timelines in its checks of submissions.
    set("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT");
    Application application(options());
    application.lend_to(nullptr);
    const Application::Buffer memory = make_counting(application, 8);
    VkSemaphore start = application.make_semaphore(true), done = application.make_semaphore(true);
    Ints buffer = wrap(memory, 0, 8);
    ASSERT_EQ(lanewise_vulkan_wait_semaphore(nullptr, start, 5), 0);
    ASSERT_EQ(Call{100}(buffer, buffer), 0);
    ASSERT_EQ(lanewise_vulkan_signal_semaphore(nullptr, done, 9), 0);
    uint64_t ticket = 0;
    ASSERT_EQ(lanewise_vulkan_get_ticket(nullptr, &ticket), 0);
    EXPECT_FALSE(has_finished(ticket));

    ints(memory)[0] = 50;
    application.signal_from_host(start, 5);
    application.wait_on_host(done, 9);
    while (!has_finished(ticket)) {
        std::this_thread::yield();
    }
    EXPECT_EQ(ints(memory)[0], 150);
    EXPECT_EQ(spy().calls["vkWaitForFences"], 0);

    int finished = 0;
    EXPECT_THAT(refusal(lanewise_vulkan_poll(nullptr, ticket + 1, &finished)),
                HasSubstr("ticket is not from"));
    ASSERT_EQ(lanewise_vulkan_close(nullptr), 0);
    EXPECT_THAT(refusal(lanewise_vulkan_poll(nullptr, ticket, &finished)),
                HasSubstr("closed or lost"));
    EXPECT_THAT(refusal(lanewise_vulkan_signal_semaphore(nullptr, done, 10)),
                HasSubstr("adopt first"));
}

TEST_F(Embedding, MemoryFromAFileDescriptorIsSharedBetweenTwoDevices) {
    Application::Options sharing = options();
    sharing.shares_file_descriptors = true;
    Application producer(sharing), consumer(sharing);
    constexpr uint64_t bytes = 4004;
    const Application::Buffer exported = producer.make_buffer(bytes, Application::Memory::Exported);
    const Application::Buffer imported = consumer.make_buffer(bytes, Application::Memory::Exported,
                                                              producer.export_descriptor(exported));
    const Application::Buffer visible = make_counting(producer, bytes / 4);
    producer.copy({visible.handle, 0, bytes}, {exported.handle, 0, bytes});
    producer.wait_until_idle();

    consumer.lend_to(nullptr);
    Ints buffer = wrap(imported, 0, bytes / 4);
    ASSERT_EQ(Call{42}(buffer, buffer), 0);
    ASSERT_EQ(buffer.device_sync(), 0);

    producer.copy({exported.handle, 0, bytes}, {visible.handle, 0, bytes});
    producer.wait_until_idle();
    EXPECT_EQ(std::vector(ints(visible), ints(visible) + bytes / 4),
              counting_values(bytes / 4, 42));
}

TEST_F(Embedding, EachUserContextRunsOnItsOwnDevice) {
    Application first(options()), second(options());
    first.lend_to(&first);
    second.lend_to(&second);
    std::vector<std::thread> threads;
    for (Application *application : {&first, &second}) {
        threads.emplace_back([application] {
            for (int i = 0; i < 20; i++) {
                Ints buffer = counting(30);
                Call call{i, KernelIndex::Checked};
                call.user_context = application;
                ASSERT_EQ(call(buffer, buffer), 0);
                EXPECT_EQ(values(buffer), counting_values(30, i));  // with no user_context
            }
        });
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
    EXPECT_GE(first.times_locked, 20);
    EXPECT_GE(second.times_locked, 20);
    EXPECT_EQ(spy().calls["vkCreateDevice"], 0);

    Ints on_first = counting(9), on_second(9);
    ASSERT_EQ(on_first.copy_to_device(device, &first), 0);
    ASSERT_EQ(on_second.device_malloc(device, &second), 0);
    on_first.set_device_dirty();
    ASSERT_EQ(halide_buffer_copy(nullptr, on_first, device, on_second), 0);
    EXPECT_EQ(values(on_second), counting_values(9, 0));
    Call misplaced;
    misplaced.user_context = &second;
    EXPECT_NE(misplaced(on_first, on_second), 0);
    EXPECT_THAT(take_errors(),
                HasSubstr("buffer input: it is on the device of another user_context"));
}

TEST_F(Embedding, AKeyFunctionFindsTheContextOfAFrame) {
    struct Frame {
        Application *owner;
    };
    Application application(options());
    application.lend_to(&application);
    lanewise_vulkan_set_context_key(
        [](void *frame) -> void * { return static_cast<Frame *>(frame)->owner; });
    Frame frame{&application};
    Ints buffer = counting(8);
    Call call;
    call.user_context = &frame;
    EXPECT_EQ(call(buffer, buffer), 0);
    lanewise_vulkan_set_context_key(nullptr);
    EXPECT_EQ(values(buffer), counting_values(8, 1));
    EXPECT_GT(application.times_locked, 0);
}

TEST_F(Embedding, BuffersMayOutliveTheirContext) {
    Ints buffer = counting(8), wrapped;
    {
        Application application(options());
        application.lend_to(nullptr);
        wrapped = wrap(make_counting(application, 8), 0, 8);
        ASSERT_EQ(Call{}(wrapped, buffer), 0);
    }
    EXPECT_NE(buffer.copy_to_host(), 0);
    EXPECT_THAT(take_errors(), HasSubstr("lost when lanewise_vulkan_close was called"));
    EXPECT_EQ(buffer.device_free(), 0);
    EXPECT_EQ(halide_device_detach_native(nullptr, wrapped), 0);
}

TEST_F(Embedding, ALostDeviceIsNeverReplacedByOneOfOurOwn) {
    Application application(options());
    application.lend_to(nullptr);
    spy().fault = [](const std::string &call) {
        return call == "vkQueueSubmit" ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
    };
    for (int i = 0; i < 2; i++) {
        Ints buffer = counting(8);
        EXPECT_NE(chain(buffer, buffer, 1), 0);
        EXPECT_THAT(take_errors(), HasSubstr("VK_ERROR_DEVICE_LOST"));
    }
    EXPECT_FALSE(application.is_locked);
    EXPECT_EQ(lanewise_vulkan_close(nullptr), 0);
    EXPECT_EQ(spy().calls["vkCreateDevice"], 0);
}

TEST_F(Embedding, SettingsFromCodeComeBeforeTheEnvironment) {
    set("LANEWISE_DEVICE", "abacus");
    set("LANEWISE_ROBUST", "1");
    int key = 0;
    ASSERT_EQ(lanewise_vulkan_set(&key, "device", "0"), 0);
    ASSERT_EQ(lanewise_vulkan_set(&key, "robust", "0"), 0);
    EXPECT_THAT(refusal(lanewise_vulkan_set(&key, "colour", "1")),
                AllOf(HasSubstr("no setting \"colour\""), HasSubstr("cache_mb")));
    EXPECT_THAT(refusal(lanewise_vulkan_set(&key, "cache_mb", "-1")),
                HasSubstr("the setting \"cache_mb\" is \"-1\""));
    ASSERT_EQ(lanewise_vulkan_open(&key), 0);
    EXPECT_FALSE(spy().robust_access);
    EXPECT_THAT(refusal(lanewise_vulkan_set(&key, "robust", "1")),
                HasSubstr("already has a device"));
    EXPECT_THAT(refusal(lanewise_vulkan_probe(nullptr, nullptr)), HasSubstr("abacus"));
    EXPECT_THAT(refusal(lanewise_vulkan_set_loader(system_loader())),
                HasSubstr("can't change the loader"));
    EXPECT_EQ(lanewise_vulkan_close(&key), 0);
}

TEST_F(Embedding, TheProbeGivesLimitsOrAReasonAndNeverAHalideError) {
    constexpr uint64_t vulkan = 1ULL << halide_target_feature_vulkan % 64;
    std::array<uint64_t, (halide_target_feature_end + 63) / 64> target{};
    const auto can_run = [&] {
        return lanewise_can_use_target_features(target.size(), target.data());
    };
    spy().fault = [](const std::string &call) {
        return call == "vkCreateDevice" ? VK_ERROR_INITIALIZATION_FAILED : VK_SUCCESS;
    };
    EXPECT_THAT(refusal(lanewise_vulkan_probe(nullptr, nullptr)),
                HasSubstr("vkCreateDevice failed"));
    EXPECT_EQ(can_run(), 1);
    target[halide_target_feature_vulkan / 64] = vulkan;
    EXPECT_EQ(can_run(), 0);

    spy().fault = nullptr;
    spy().edit_properties = [](auto &properties) {
        properties.limits.maxComputeSharedMemorySize = 12345;
    };
    spy().edit_features = [](auto &features) { features.shaderInt64 = VK_FALSE; };
    EXPECT_EQ(can_run(), 1);
    target[halide_target_feature_vulkan_int64 / 64] |= 1ULL
                                                       << halide_target_feature_vulkan_int64 % 64;
    EXPECT_EQ(can_run(), 0);

    lanewise_vulkan_properties_t probed, listed;
    ASSERT_EQ(lanewise_vulkan_probe(nullptr, &probed), 0);
    EXPECT_EQ(probed.max_shared_bytes, 12345U);
    uint32_t count = 0;
    ASSERT_EQ(lanewise_vulkan_list_devices(&count, nullptr), 0);
    ASSERT_EQ(count, 1U);
    ASSERT_EQ(lanewise_vulkan_list_devices(&count, &listed), 0);
    EXPECT_STREQ(listed.name, probed.name);
}

}  // namespace
}  // namespace lanewise::test
