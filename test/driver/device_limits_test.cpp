#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

struct Needs {
    Expr threads_x = 8;
    int threads_y = 2;
    int inputs = 1;
    int shared_floats = 0;
    Type type = Float(32);

    Func pipeline() const {
        const Var x("x"), y("y"), block("block"), row("row"), thread_x, thread_y;
        Expr total = make_zero(type);
        for (int i = 0; i < inputs; i++) {
            total += ImageParam(type, 2)(x, y);
        }
        Func staged, f("needy");
        staged(x, y) = total;
        f(x, y) = shared_floats > 0 ? staged(x, 0) + staged(x + shared_floats - 8, 0) : total;
        f.gpu_tile(x, y, block, row, thread_x, thread_y, threads_x, threads_y,
                   TailStrategy::RoundUp);
        if (shared_floats > 0) {
            staged.compute_at(f, block).store_in(MemoryType::GPUShared);
        }
        return f;
    }

    std::string verdict(const std::string &device, const Target &target = core_target()) const {
        Options options;
        options.device = device;
        return error_of([&] { inspect(pipeline(), target, options); });
    }
};

TEST(DeviceLimits, InspectGivesWhatAKernelNeeds) {
    const CompiledKernel kernel =
        inspect(Needs{8, 2, 2, 100, UInt(8)}.pipeline(), all_types_target(), never_widening())
            .at(0);
    EXPECT_THAT(kernel.threads, ElementsAre(8, 2, 1));
    EXPECT_EQ(kernel.shared_bytes, 100);
    EXPECT_EQ(kernel.bindings.size(), 3);
    EXPECT_THAT(kernel.features, testing::Contains("storageBuffer8BitAccess"));
    EXPECT_THAT(summary(kernel), HasSubstr("8 x 2 x 1 threads, 100 shared bytes, 3 bindings"));

    const CompiledKernel sized_later =
        inspect(Needs{Param<int>(), 2, 1, 100}.pipeline(), core_target()).at(0);
    EXPECT_THAT(summary(sized_later), HasSubstr("? x 2 x 1 threads, 0 + ? shared bytes"));
    EXPECT_THAT(inspect(Needs{16, 4}.pipeline(), Target("x86-64-linux-metal")).at(0).threads,
                ElementsAre(16, 4, 1));
}

TEST(DeviceLimits, AKernelAtEachLimitCompiles) {
    EXPECT_EQ((Needs{8, 16, 3, 4096}.verdict("vulkan-minimum")), "no error");
    EXPECT_EQ((Needs{16, 16, 11}.verdict("android-16", all_types_target())), "no error");
    EXPECT_EQ((Needs{Param<int>(), 2}.verdict("android-2022")), "no error");
    // The native variants are optional.
    EXPECT_EQ((Needs{8, 2, 2, 0, Float(16)}.verdict("android-2021")), "no error");
}

TEST(DeviceLimits, TheErrorNamesTheFuncAndEveryLimit) {
    EXPECT_THAT((Needs{8, 17, 4, 4097}.verdict("android-2022")),
                AllOf(HasSubstr("\"needy"), HasSubstr("\"android-2022\""),
                      HasSubstr("136 threads a block, and the limit is 128"),
                      HasSubstr("16388 bytes of shared memory"), HasSubstr("5 storage buffers")));
    EXPECT_THAT((Needs{8, 2, 1, 0, UInt(8)}.verdict("android-2022", all_types_target())),
                AllOf(HasSubstr("storageBuffer8BitAccess"), HasSubstr("Leave vk_int8 out")));
    EXPECT_THAT((Needs{8, 2, 1, 0, Int(64)}.verdict("android-15", all_types_target())),
                HasSubstr("shaderInt64"));
    EXPECT_THAT(Needs().verdict("android-1999"), HasSubstr("vulkan-minimum, android-2021"));
}

TEST(DeviceLimits, AKernelThatNoGpuRunsIsAWarning) {
    const auto warnings = [](int side, const Target &target) {
        testing::internal::CaptureStderr();
        inspect(Needs{side, side}.pipeline(), target);
        return testing::internal::GetCapturedStderr();
    };
    for (const Target &target : {core_target(), Target("x86-64-linux-opencl")}) {
        EXPECT_THAT(warnings(128, target), AllOf(HasSubstr("needy"), HasSubstr("16384 threads")));
        EXPECT_EQ(warnings(32, target), "");
    }
    EXPECT_THAT(error_of([] {
                    inspect(Needs{128, 128}.pipeline(), Target("x86-64-linux-metal"));
                }),
                HasSubstr("16384 threads a block, and Metal has 1024"));
}

}  // namespace
}  // namespace lanewise::test
