// What makes a first call quick: pipelines that are created ahead, and the saved cache.
#include <lanewise/vulkan.h>

#include <future>
#include <thread>

#include "kernels.h"
#include "spy.h"

namespace lanewise::test {
namespace {

using testing::HasSubstr;

class FirstCall : public RuntimeTest {
protected:
    static int prepare(Table &table) {
        return lanewise_vulkan_prepare(
            [](void *data) {
                return lanewise_begin_pipeline(nullptr, static_cast<Table *>(data)->data());
            },
            &table);
    }

    static int run(const Table &table, int threads, uint32_t shared_bytes = 0) {
        Ints buffer = counting(40);
        Call call{1, KernelIndex::Add, 0, threads, shared_bytes};
        call.table = &table;
        const int error = call(buffer, buffer);
        EXPECT_EQ(values(buffer), counting_values(40, 1));
        return error;
    }

    static std::vector<uint8_t> save() {
        std::vector<uint8_t> saved;
        const auto write = [](void *to, const void *data, size_t size) {
            const auto *bytes = static_cast<const uint8_t *>(data);
            static_cast<std::vector<uint8_t> *>(to)->assign(bytes, bytes + size);
            return 0;
        };
        EXPECT_EQ(lanewise_vulkan_save_cache(nullptr, write, &saved), 0);
        return saved;
    }

    static bool is_accepted(const std::vector<uint8_t> &saved) {
        int accepted = -1;
        EXPECT_EQ(lanewise_vulkan_load_cache(nullptr, saved.data(), saved.size(), &accepted), 0);
        return accepted == 1;
    }

    static int compiles() { return spy().calls["vkCreateComputePipelines"]; }
};

TEST_F(FirstCall, PreparingCompilesWhatTheDeviceCanRunAndOnlyOnce) {
    Table table;
    EXPECT_EQ(lanewise_begin_pipeline(nullptr, table.data()), 0);
    EXPECT_EQ(spy().devices, 0);
    table.add_variant().specializations.count = 0;
    table.bonus_variant().specializations.count = 0;
    table.bonus_variant().fixed_threads[0] = 1 << 20;
    EXPECT_EQ(prepare(table), table::only_prepared);
    EXPECT_EQ(compiles(), 1);
    EXPECT_EQ(prepare(table), table::only_prepared);
    EXPECT_EQ(run(table, 1), 0);
    EXPECT_EQ(compiles(), 1);
    EXPECT_EQ(lanewise_begin_pipeline(nullptr, table.data()), 0);
}

TEST_F(FirstCall, ACompileHoldsUpOnlyThoseWhoNeedItsPipeline) {
    Table table, other;
    ASSERT_EQ(run(other, 8), 0);
    std::future<int> same;
    std::atomic<bool> interrupted{false};
    spy().fault = [&](const std::string &call) {
        // Were the lock held here, this would never return.
        if (call == "vkCreateComputePipelines" && !interrupted.exchange(true)) {
            same = std::async(std::launch::async, [&] { return run(table, 8); });
            std::thread([&] { EXPECT_EQ(run(other, 8), 0); }).join();
        }
        return VK_SUCCESS;
    };
    EXPECT_EQ(run(table, 8), 0);
    EXPECT_EQ(same.get(), 0);
    EXPECT_EQ(compiles(), 2);
}

TEST_F(FirstCall, ASavedCacheBringsBackTheSizesThatWereUsed) {
    Table table;
    ASSERT_EQ(run(table, 5), 0);
    ASSERT_EQ(run(table, 7), 0);
    const std::vector<uint8_t> saved = save();
    release_device();

    EXPECT_TRUE(is_accepted(saved));
    EXPECT_EQ(prepare(table), table::only_prepared);
    EXPECT_EQ(compiles(), 4);
    EXPECT_EQ(run(table, 5), 0);
    EXPECT_EQ(run(table, 7), 0);
    EXPECT_EQ(compiles(), 4);
}

TEST_F(FirstCall, ADamagedOrForeignCacheNeverReachesTheDriver) {
    const Table table;
    ASSERT_EQ(run(table, 5), 0);
    const std::vector<uint8_t> saved = save();
    const int caches = spy().calls["vkCreatePipelineCache"];
    for (size_t i = 0; i < saved.size(); i += 1 + i / 64) {
        std::vector<uint8_t> flipped = saved;
        flipped[i] ^= 4;
        EXPECT_FALSE(is_accepted(flipped)) << i;
        EXPECT_FALSE(is_accepted({saved.data(), saved.data() + i})) << i;
    }
    EXPECT_EQ(spy().calls["vkCreatePipelineCache"], caches);

    for (const auto change : {+[](VkPhysicalDeviceProperties &p) { p.driverVersion++; },
                              +[](VkPhysicalDeviceProperties &p) { p.deviceID++; },
                              +[](VkPhysicalDeviceProperties &p) { p.pipelineCacheUUID[15]++; }}) {
        release_device();
        spy().edit_properties = change;
        EXPECT_FALSE(is_accepted(saved));
        EXPECT_EQ(run(table, 5), 0);
    }
    EXPECT_NE(lanewise_vulkan_save_cache(
                  nullptr, [](void *, const void *, size_t) { return 28; }, nullptr),
              0);
    EXPECT_THAT(lanewise_vulkan_error(), HasSubstr("gave 28"));
}

TEST_F(FirstCall, ManySizesOfSharedMemoryShareFewPipelines) {
    // The shader's one constant is its thread count, and any threads past those asked for repeat
    // the work of others. So it can stand for a length.
    for (const uint32_t shared_bytes : {0U, 1U << 14}) {
        spy().edit_properties = [](auto &properties) {
            properties.limits.maxComputeSharedMemorySize = 1 << 14;
        };
        Table table;
        table.add_variant().array_lengths = 1;
        const int before = compiles();
        for (int length = 17; length <= 64; length++) {
            Ints input = counting(40), output(40);
            Call call{1, KernelIndex::Add, 0, length, shared_bytes};
            call.table = &table;
            ASSERT_EQ(call(input, output), 0);
            EXPECT_EQ(values(output), counting_values(40, 1));
        }
        // A size that is rounded up must still fit the device.
        EXPECT_EQ(compiles() - before, shared_bytes == 0 ? 4 + 2 : 48);
    }
}

}  // namespace
}  // namespace lanewise::test
