#include <lanewise/runtime.h>

#include "kernels.h"
#include "runtime/session.h"
#include "spy.h"

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using Launch = RuntimeTest;

TEST_F(Launch, AChainRunsInOrderWithEitherKindOfDescriptor) {
    for (const char *push : {"1", "0"}) {
        set("LANEWISE_PUSH_DESCRIPTORS", push);
        {
            Ints input = counting(100);
            Ints output(100);
            ASSERT_EQ(chain(input, output, 300), 0);
            EXPECT_EQ(values(output), counting_values(100, 300));
        }
        release_device();
    }
    EXPECT_GE(spy().calls["vkAllocateDescriptorSets"], 300);
}

TEST_F(Launch, OnlyConflictingKernelsHaveABarrierBetweenThem) {
    Ints input = counting(16);
    Ints a(16);
    Ints b(16);
    Ints c(16);
    Ints d(16);
    // A staged upload would have a barrier of its own after it.
    ASSERT_EQ(input.copy_to_device(device), 0);
    ASSERT_EQ(lanewise_flush(nullptr), 0);
    const auto barriers_for = [&](std::initializer_list<std::pair<Ints &, Ints &>> launches) {
        const int before = spy().calls["vkCmdPipelineBarrier"];
        for (const auto &[from, to] : launches) {
            EXPECT_EQ(Call{}(from, to), 0);
        }
        EXPECT_EQ(lanewise_flush(nullptr), 0);
        return spy().calls["vkCmdPipelineBarrier"] - before - 1;  // one ends the batch
    };
    EXPECT_EQ(barriers_for({{input, a}, {input, b}}), 0);
    EXPECT_EQ(barriers_for({{input, a}, {a, c}}), 1);  // read after write
    EXPECT_EQ(barriers_for({{a, c}, {b, a}}), 1);      // write after read
    EXPECT_EQ(barriers_for({{b, a}, {c, a}}), 1);      // write after write
    EXPECT_EQ(values(a), counting_values(16, 3));

    // Two chains, one launched after the other, run side by side.
    EXPECT_EQ(barriers_for({{input, a}, {a, b}, {b, a}, {input, c}, {c, d}, {d, c}}), 2);
    EXPECT_EQ(values(a), counting_values(16, 3));
    EXPECT_EQ(values(c), counting_values(16, 3));

    // A write waits for the last of the reads, though an earlier one was launched after that.
    EXPECT_EQ(barriers_for({{input, a}, {a, b}, {b, d}, {d, a}, {input, c}, {c, d}}), 4);
    EXPECT_EQ(values(a), counting_values(16, 4));
    EXPECT_EQ(values(d), counting_values(16, 2));
}

TEST_F(Launch, WorkStartsWithoutAWait) {
    set("LANEWISE_SUBMISSION_THREADS", "0");  // as on a discrete GPU
    Ints input = counting(16);
    Ints output(16);
    ASSERT_EQ(Call{}(input, output), 0);
    EXPECT_EQ(spy().calls["vkQueueSubmit"], 0);
    ASSERT_EQ(lanewise_flush(nullptr), 0);
    EXPECT_EQ(spy().calls["vkQueueSubmit"], 1);

    Call large;
    large.threads = 128;
    large.blocks = {1 << 13, 1, 1};
    ASSERT_EQ(large(input, output), 0);
    EXPECT_EQ(spy().calls["vkQueueSubmit"], 2);

    // While the device is busy, a batch takes more, even if it is a new call's first.
    spy().fault = [](const std::string &call) {
        return call == "vkGetFenceStatus" ? VK_NOT_READY : VK_SUCCESS;
    };
    for (const int submissions : {2, 2, 2, 3, 3}) {
        ASSERT_EQ(large(input, output), 0);
        EXPECT_EQ(spy().calls["vkQueueSubmit"], submissions);
    }
    ASSERT_EQ(lanewise_flush(nullptr), 0);
    ASSERT_EQ(large(input, output), 0);
    EXPECT_EQ(spy().calls["vkQueueSubmit"], 4);
    EXPECT_EQ(spy().calls["vkWaitForFences"], 0);

    spy().fault = {};
    ASSERT_EQ(output.device_sync(), 0);
    ASSERT_EQ(large(input, output), 0);
    EXPECT_EQ(spy().calls["vkQueueSubmit"], 6);
}

TEST_F(Launch, TheFirstVariantWhosePreconditionsHoldRuns) {
    Ints input = counting(32);
    ASSERT_EQ(input.copy_to_device(device), 0);
    Ints output(8);
    for (const int offset : {0, 1, 4, 6}) {
        Ints crop = input.cropped(0, offset, 8);
        ASSERT_EQ((Call{0, KernelIndex::Variants}(crop, output)), 0);
        EXPECT_EQ(values(output), counting_values(8, offset + (offset % 4 == 0 ? 1000 : 0)));
    }
    EXPECT_EQ(spy().calls["vkCreateComputePipelines"], 2);
}

TEST_F(Launch, AGridPastTheBlockLimitsRunsInParts) {
    spy().edit_properties = [](VkPhysicalDeviceProperties &properties) {
        properties.limits.maxComputeWorkGroupCount[0] = 4;
        properties.limits.maxComputeWorkGroupCount[1] = 3;
        properties.limits.maxComputeWorkGroupCount[2] = 2;
    };
    constexpr int size = 9 * 6 * 3 * 16;
    Ints buffer = counting(size);
    Call call;
    call.blocks = {9, 6, 3};
    ASSERT_EQ(call(buffer, buffer), 0);  // in place, so a block that ran twice would show
    ASSERT_EQ(call(buffer, buffer), 0);
    EXPECT_EQ(values(buffer), counting_values(size, 2));
    EXPECT_EQ(spy().calls["vkCmdDispatch"], 2 * 3 * 2 * 2);
}

TEST_F(Launch, AnEmptyGridRunsNothing) {
    Ints buffer = counting(16);
    for (const auto &blocks : {std::array{0, 1, 1}, {1, -3, 1}, {-1, 1, -1}}) {
        Call call{1, KernelIndex::Checked};
        call.blocks = blocks;
        ASSERT_EQ(call(buffer, buffer), 0);
        EXPECT_THAT(call.status, ElementsAre(0, 0));
    }
    EXPECT_EQ(values(buffer), counting_values(16, 0));
}

TEST_F(Launch, ALaunchPastALimitIsRefusedAndTheNextOneWorks) {
    spy().edit_properties = [](VkPhysicalDeviceProperties &properties) {
        properties.limits.maxComputeWorkGroupSize[0] = 100;
        properties.limits.maxComputeWorkGroupInvocations = 50;
        properties.limits.maxComputeSharedMemorySize = 1000;
        properties.limits.maxStorageBufferRange = 4096;
        properties.limits.maxPerStageDescriptorStorageBuffers = 3;
    };
    const auto expect_refusal = [](Call call, int size, const char *value, const char *limit) {
        Ints buffer = counting(size);
        EXPECT_EQ(call(buffer, buffer), halide_error_code_device_run_failed);
        EXPECT_THAT(take_errors(), AllOf(HasSubstr(value), HasSubstr(limit)));
    };
    constexpr KernelIndex add = KernelIndex::Add;
    expect_refusal({1, add, 0, 101}, 8, "kernel add: it needs 101 threads a block in x",
                   "is 100 (maxComputeWorkGroupSize)");
    expect_refusal({1, add, 0, 51}, 8, "kernel add: it needs 51 threads",
                   "is 50 (maxComputeWorkGroupInvocations)");
    expect_refusal({1, add, 0, 16, 1001}, 8, "kernel add: it needs 1001 bytes of shared memory",
                   "is 1000 (maxComputeSharedMemorySize)");
    expect_refusal({}, 1025, "kernel add: buffer input: it needs 4112 bytes",
                   "is 4096 (maxStorageBufferRange)");
    expect_refusal({1, KernelIndex::Checked}, 8, "kernel checked: it needs 4 storage buffers",
                   "is 3 (maxPerStageDescriptorStorageBuffers)");
    EXPECT_EQ(spy().calls["vkCmdDispatch"], 0);

    // A crop within the range limit is fine, however large its parent is.
    Ints whole = counting(5000);
    ASSERT_EQ(whole.copy_to_device(device), 0);
    Ints crop = whole.cropped(0, 3072, 1024);
    ASSERT_EQ((Call{1, add, 0, 50, 1000}(crop, crop)), 0);
    EXPECT_EQ(values(crop), counting_values(1024, 3073));
}

TEST_F(Launch, WhatTheDeviceLacksIsNamed) {
    spy().edit_features = [](VkPhysicalDeviceFeatures &features) {
        features.shaderInt64 = VK_FALSE;
        features.shaderFloat64 = VK_FALSE;
    };
    spy().edit_properties = [](VkPhysicalDeviceProperties &properties) {
        properties.apiVersion = VK_API_VERSION_1_1;
    };
    Ints buffer = counting(8);
    const auto refusal = [&](uint32_t features, uint32_t subgroup_size) {
        Table table;
        table.add_variant().features = features;
        table.add_variant().subgroup_size = subgroup_size;
        Call call;
        call.table = &table;
        EXPECT_NE(call(buffer, buffer), 0);
        return take_errors();
    };
    EXPECT_THAT(refusal(table::Int64 | table::Float64, 0),
                HasSubstr("lacks: shaderInt64 (target flag vk_int64), shaderFloat64"));
    EXPECT_THAT(refusal(1U << 31, 0), HasSubstr("feature that this runtime does not know"));
    EXPECT_THAT(refusal(0, 256), HasSubstr("needs subgroups of 256 threads"));
    ASSERT_EQ(Call{}(buffer, buffer), 0);
    EXPECT_EQ(values(buffer), counting_values(8, 1));
}

TEST_F(Launch, AVariantThatTheDeviceCannotRunIsSkipped) {
    const auto added_by = [](uint32_t features, uint32_t subgroup_size) {
        Table table;
        table.bonus_variant().features = features;
        table.bonus_variant().subgroup_size = subgroup_size;
        Call call{0, KernelIndex::Variants};
        call.table = &table;
        Ints buffer = counting(8);
        EXPECT_EQ(call(buffer, buffer), 0);
        return values(buffer).at(0);
    };
    const uint32_t usual_size = runtime::Session().context().device.adapter().subgroups.usual_size;
    EXPECT_EQ(added_by(0, 0), 1000);
    EXPECT_EQ(added_by(0, usual_size), 1000);
    EXPECT_EQ(added_by(0, 256), 0);
    EXPECT_EQ(added_by(1U << 31, 0), 0);
}

TEST_F(Launch, FieldsThatALaterReleaseAddsAreIgnored) {
    Table table;
    table.lengthen_kernel_records();
    Call call{1, KernelIndex::Variants};
    call.table = &table;
    Ints buffer = counting(8);
    ASSERT_EQ(call(buffer, buffer), 0);
    EXPECT_EQ(values(buffer), counting_values(8, 1001));
}

TEST_F(Launch, ABadTableIsRefused) {
    const auto refusal = [](void (*damage)(Table &)) {
        Table table;
        damage(table);
        Call call;
        call.table = &table;
        Ints buffer = counting(8);
        EXPECT_EQ(call(buffer, buffer), halide_error_code_device_run_failed);
        return take_errors();
    };
    EXPECT_THAT(refusal([](Table &t) { t.header().version = 99; }),
                HasSubstr("format version 99, but this runtime reads versions 1 to 2"));
    EXPECT_THAT(refusal([](Table &t) { t.header().record_sizes.variant = 0; }),
                HasSubstr("bad variants"));
    EXPECT_THAT(refusal([](Table &t) { t.add_input().role = table::Role::Status; }),
                HasSubstr("bad bindings"));
    EXPECT_THAT(refusal([](Table &t) { t.add_input().role = table::Role{9}; }),
                HasSubstr("kind of binding, for input"));
    EXPECT_THAT(refusal([](Table &t) { t.header().magic = 0; }), HasSubstr("other than a kernel"));
    EXPECT_THAT(refusal([](Table &t) { t.header().kernels.count = 0; }),
                HasSubstr("kernel 0 of a table of 0"));
    EXPECT_THAT(refusal([](Table &t) { t.header().size -= 4; }), HasSubstr("bad kernels"));
    EXPECT_THAT(refusal([](Table &t) { t.add_input().index_term = 1; }), HasSubstr("bad terms"));
    EXPECT_THAT(refusal([](Table &t) { t.add_variant().array_lengths = 2; }),
                HasSubstr("bad specializations"));
    EXPECT_THAT(refusal([](Table &t) { t.add_kernel().word_count = 4; }), HasSubstr("word counts"));
    EXPECT_THAT(refusal([](Table &t) { t.add_kernel().variants.count = 0; }),
                HasSubstr("bad variants"));
    EXPECT_THAT(refusal([](Table &t) { t.add_variant().spirv.count = ~0U; }), HasSubstr("SPIR-V"));
    EXPECT_THAT(refusal([](Table &t) { t.add_variant().shared_bytes_word = 13; }),
                HasSubstr("bad shared sizes"));
}

TEST_F(Launch, PipelinesAreCachedBySpecialization) {
    Ints buffer = counting(40);
    for (int i = 0; i < 9; i++) {
        ASSERT_EQ((Call{1, KernelIndex::Add, 0, 5 + i % 3}(buffer, buffer)), 0);
    }
    EXPECT_EQ(spy().calls["vkCreateComputePipelines"], 3);
    EXPECT_EQ(values(buffer), counting_values(40, 9));
}

TEST_F(Launch, TheLeastRecentlyUsedPipelinesGoOnceTheyHaveRun) {
    runtime::Session session;
    runtime::Queue &queue = session.context().queue;
    runtime::PipelineCache cache(session.context().device, queue, 2);
    const Table table;
    const runtime::TableReader reader(table.data());
    const runtime::KernelInfo kernel = reader.read_kernels().at(0);
    const auto use = [&](uint32_t threads) {
        const std::vector<uint32_t> words(kernel.word_count, threads);
        if (cache.find(reader, kernel.variants[0], words.data()) == nullptr) {
            cache.add_missing(session, reader, kernel, kernel.variants[0]);
        }
        runtime::Pipeline &pipeline = *cache.find(reader, kernel.variants[0], words.data());
        session.context().device.vk.vkCmdBindPipeline(
            queue.begin_copy(nullptr, 0), VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle.get());
        pipeline.last_use = queue.last_recorded();
        queue.end_command(1);
    };
    for (const uint32_t threads : {1, 2, 1, 3, 1, 4, 1}) {
        use(threads);
    }
    queue.wait(queue.last_recorded());
    EXPECT_EQ(spy().calls["vkCreateComputePipelines"], 4);
    EXPECT_EQ(spy().calls["vkDestroyPipeline"], 2);
}

TEST_F(Launch, TheProfileHasALineForEachKernel) {
    set("LANEWISE_PROFILE", "1");
    testing::internal::CaptureStderr();
    Ints input = counting(4096);
    Ints output(4096);
    EXPECT_EQ(chain(input, output, 20), 0);
    EXPECT_EQ((Call{1, KernelIndex::Checked}(output, output)), 0);
    const std::string profile = testing::internal::GetCapturedStderr();
    EXPECT_THAT(profile, testing::MatchesRegex("(lanewise: +[0-9]+\\.[0-9]{4} ms  add\n){20}"
                                               "lanewise: +[0-9]+\\.[0-9]{4} ms  checked\n"));
    EXPECT_THAT(profile, testing::ContainsRegex("[1-9]"));
    EXPECT_EQ(values(output), counting_values(4096, 21));
}

}  // namespace
}  // namespace lanewise::test
