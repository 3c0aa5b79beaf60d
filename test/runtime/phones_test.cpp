// The defaults on a GPU that isn't discrete, and drivers of the portability subset.
#include <cstring>

#include "kernels.h"
#include "spy.h"

namespace lanewise::test {
namespace {

class Phones : public RuntimeTest {
protected:
    static void pose_as(VkPhysicalDeviceType type, const char *name = "Phone") {
        release_device();
        spy().calls.clear();
        spy().edit_properties = [=](VkPhysicalDeviceProperties &properties) {
            properties.deviceType = type;
            std::snprintf(properties.deviceName, sizeof properties.deviceName, "%s", name);
        };
    }

    void SetUp() override {
        RuntimeTest::SetUp();
        pose_as(VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU);
    }

    static void round_trip(int size) {
        Ints buffer = counting(size);
        Call call{1, KernelIndex::Add, 0, 128};
        call.blocks = {1, 1, 1};
        ASSERT_EQ(call(buffer, buffer), 0);
        ASSERT_EQ(buffer.copy_to_host(), 0);
        EXPECT_EQ(buffer(0), 1);
    }
};

TEST_F(Phones, AWaitSleepsUnlessSpinningIsAskedFor) {
    round_trip(8);
    EXPECT_GT(spy().calls["vkWaitForFences"], 0);
    EXPECT_EQ(spy().polls, 0);
    pose_as(VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
    round_trip(8);
    EXPECT_GT(std::exchange(spy().polls, 0), 0);
    set("LANEWISE_SPIN", "0");
    release_device();
    round_trip(8);
    EXPECT_EQ(spy().polls, 0);
}

TEST_F(Phones, AtMost64MiBStayIdle) {
    for (const char *direct : {"1", "0"}) {
        set("LANEWISE_DIRECT_COPIES", direct);
        for (int size = 1000; size < 16'000'000; size += size / 2) {
            round_trip(size);
            EXPECT_LE(spy().allocated_bytes, 64U << 20) << size;
        }
        EXPECT_GT(spy().allocated_bytes, 16U << 20);
        release_device();
    }
}

TEST_F(Phones, UncachedMemoryIsMappedDirectlyIfThereIsNoOther) {
    spy().uncached_memory = true;
    round_trip(1000);
    EXPECT_EQ(spy().calls["vkCmdCopyBuffer"] == 0, spy().mappable_device_memory);
}

TEST_F(Phones, AFailureToMapEmptiesTheCache) {
    round_trip(1 << 20);
    const uint64_t cached = spy().allocated_bytes;
    spy().fault = [&](const std::string &call) {
        return call == "vkMapMemory" && spy().allocated_bytes > cached ? VK_ERROR_MEMORY_MAP_FAILED
                                                                       : VK_SUCCESS;
    };
    round_trip(1 << 18);
    EXPECT_LT(spy().allocated_bytes, cached);
}

TEST_F(Phones, EachHeavyKernelIsASubmissionAndAHugeOneIsSeveral) {
    Ints input = counting(16), output(16);
    ASSERT_EQ(chain(input, output, 1), 0);
    const auto submissions_for = [&](int blocks) {
        const int before = spy().calls["vkQueueSubmit"];
        Call call{1, KernelIndex::Add, 0, 128};
        call.blocks = {1 << 10, blocks >> 10, 1};
        EXPECT_EQ(call(input, output), 0);
        return spy().calls["vkQueueSubmit"] - before;
    };
    for (int i = 0; i < 4; i++) {
        EXPECT_EQ(submissions_for(1 << 13), 1);
    }
    EXPECT_EQ(submissions_for(3 << 15), 3);
}

TEST_F(Phones, TheLengthOfASubmissionCanBeSet) {
    set("LANEWISE_SUBMISSION_THREADS", "160");
    set("LANEWISE_PROFILE", "1");
    Ints buffer = counting(1600);
    ASSERT_EQ(buffer.copy_to_device(device), 0);
    ASSERT_EQ(buffer.device_sync(), 0);
    const int before = spy().calls["vkQueueSubmit"];
    testing::internal::CaptureStderr();
    ASSERT_EQ((Call{1, KernelIndex::Checked, 5}(buffer, buffer)), 0);
    EXPECT_THAT(testing::internal::GetCapturedStderr(),
                testing::MatchesRegex("lanewise: [ .0-9]+ ms  checked\n"));
    EXPECT_EQ(spy().calls["vkQueueSubmit"] - before, 10);
    EXPECT_EQ(values(buffer), counting_values(1600, 6));
}

TEST_F(Phones, RobustAccessIsOffOnApplesGpusUnlessAskedFor) {
    pose_as(VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU, "Apple M1");
    round_trip(8);
    EXPECT_FALSE(spy().robust_access);
    release_device();
    set("LANEWISE_ROBUST", "1");
    round_trip(8);
    EXPECT_TRUE(spy().robust_access);
}

TEST_F(Phones, ThePortabilitySubsetIsEnabledAndItsEventsOnlyIfItHasThem) {
    for (const bool has_events : {true, false}) {
        pose_as(VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU);
        spy().subset_has_events = has_events;
        spy().enabled_subset_events.reset();
        round_trip(8);
        EXPECT_EQ(spy().enabled_subset_events, has_events);
        EXPECT_EQ(spy().calls["vkCreateEvent"] > 0, has_events);
    }
}

}  // namespace
}  // namespace lanewise::test
