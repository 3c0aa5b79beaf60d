#include "offload/host_facts.h"
#include "offload/offloader.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const Var x("x"), y("y"), xi("xi"), yi("yi");

/// A pipeline that gives each scalar parameter back, changed by `x` so that the kernel reads it.
PipelineBuilder echo(const std::vector<Expr> &parameters) {
    return [=](bool on_gpu) {
        std::vector<Expr> values;
        values.reserve(parameters.size());
        for (const Expr &parameter : parameters) {
            values.push_back(select(x % 3 == 0, make_zero(parameter.type()), parameter));
        }
        Func f;
        f(x) = Tuple(values);
        return on_gpu ? f.gpu_tile(x, xi, 8) : f;
    };
}

TEST(VulkanArguments, ScalarsOfEveryCoreType) {
    EXPECT_TRUE(same_as_cpu(
        echo({Param<bool>("a", true), Param<int8_t>("b", -128), Param<uint8_t>("c", 255),
              Param<int16_t>("d", -300), Param<uint16_t>("e", 65000), Param<int32_t>("f", -7),
              Param<uint32_t>("g", 0xfedcba98), Param<float>("h", -0.375F),
              Param<bfloat16_t>("i", bfloat16_t(1.5))}),
        {16}));
}

TEST(VulkanWideTypesArguments, ScalarsOfEveryOtherType) {
    EXPECT_TRUE(same_as_cpu(
        echo({Param<int64_t>("a", -0x123456789abc), Param<uint64_t>("b", 0xfedcba9876543210),
              Param<double>("c", 0.1), Param<float16_t>("d", float16_t(-2.25))}),
        {16}));
}

TEST(VulkanArguments, ScalarsPastThePushConstants) {
    const auto build = [](bool on_gpu) {
        Expr hash = cast<uint32_t>(x);
        Expr sum = cast<float>(x);
        for (uint32_t i = 0; i < 25; i++) {
            hash = (hash * 31) ^ Param<uint32_t>(i * 0x01010101);
            sum = max(sum - 1, Param<float>(static_cast<float>(i % 7)));
        }
        Func f;
        f(x) = {hash, sum};
        return on_gpu ? f.gpu_tile(x, xi, 8) : f;
    };
    EXPECT_TRUE(same_as_cpu(build, {40}));
}

TEST(VulkanArguments, LargeBuffersNeedNoWideTypes) {
    const auto build = [](bool on_gpu) {
        ImageParam in(Float(32), 2);
        in.set(noise(Float(32), {40, 4}));
        Func f;
        f(x, y) = in(x + 1, y) + in(x, y + 1);
        if (on_gpu) {
            schedule_rows(f, x, y, 8);
        }
        return f;
    };
    device_target();
    EXPECT_TRUE(same_as_cpu(build, {37, 3}, 0, core_target().with_feature(Target::LargeBuffers)));
}

TEST(VulkanLaunch, ThreadCountsAndSharedSizesChangeBetweenCalls) {
    Param<int> threads("threads");
    Param<int> reach("reach");
    const auto build = [&](bool on_gpu) {
        Func g, f;
        g(x) = noise(UInt(8), {256})(x) / 3;
        f(x) = g(x) + g(x + reach);
        if (on_gpu) {
            f.gpu_tile(x, xi, threads, TailStrategy::GuardWithIf);
            g.compute_at(f, x).gpu_threads(x);
        }
        return f;
    };
    Func cpu = build(false);
    Func gpu = build(true);
    enable(gpu, device_target());
    for (const int count : {7, 32, 1, 7}) {
        threads.set(count);
        reach.set(count + 2);
        EXPECT_TRUE(same_values(cpu.realize({100}, get_host_target())[0],
                                gpu.realize({100}, device_target())[0]))
            << count;
    }
}

TEST(VulkanLaunch, HeapAllocationsInsideAKernel) {
    const auto build = [](bool on_gpu) {
        const Param<int> taps("taps", 5);
        const RDom r(0, taps);
        Func g, f;
        g(x, y) = noise(Int(32), {64, 8})(x, y) >> 8;
        f(x, y) = sum(g(x + r, y));
        if (on_gpu) {
            f.gpu_tile(x, y, xi, yi, 4, 2);
            g.compute_at(f, xi);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {20, 6}));
}

TEST(VulkanLaunch, SharedMemoryIsReusedAcrossALoop) {
    const auto build = [](bool on_gpu) {
        Func g, f;
        g(x, y) = noise(Int(32), {64, 12})(x, y) >> 4;
        f(x, y) = g(x, y) - g(63 - x, y);
        f.bound(x, 0, 64);
        if (on_gpu) {
            f.split(y, y, yi, 6).gpu_blocks(y).gpu_threads(x);
            g.compute_at(f, yi).gpu_threads(x);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {64, 12}));
}

TEST(VulkanLaunch, SeveralKernelsInsideAParallelHostLoop) {
    const auto build = [](bool on_gpu) {
        Func g, f;
        g(x, y) = noise(Int(16), {41, 5})(x, y) / 5;
        f(x, y) = g(x, y) - g(x + 1, y);
        f(x, y) *= cast<int16_t>(y);
        if (on_gpu) {
            f.gpu_tile(x, xi, 8).parallel(y);
            f.update().gpu_tile(x, xi, 8);
            g.compute_at(f, y).gpu_tile(x, xi, 8);
        }
        return f;
    };
    EXPECT_TRUE(same_as_cpu(build, {40, 5}));
}

TEST(VulkanLaunch, ACropOfAnyOffsetOnTheDevice) {
    ImageParam in(UInt(8), 2);
    Func f;
    f(x, y) = in(x, y) / 2 + 1;
    schedule_rows(f, x, y, 16);
    Func upload;
    upload(x, y) = noise(UInt(8), {128, 4})(x, y);
    upload.gpu_tile(x, xi, 8);
    enable(upload, device_target());
    enable(f, device_target());

    Buffer<uint8_t> whole(128, 4);
    upload.realize(whole, device_target());
    const Buffer<uint8_t> source = noise(UInt(8), {128, 4});
    for (const int offset : {0, 1, 4, 16}) {
        Buffer<uint8_t> crop(whole.get()->cropped(0, offset, 96));
        crop.raw_buffer()->dim[0].min = 0;  // set_min() would drop the device's copy
        ASSERT_TRUE(crop.device_dirty());
        in.set(crop);
        Buffer<uint8_t> expected(96, 4);
        expected.fill([&](int i, int j) { return source(i + offset, j) / 2 + 1; });
        EXPECT_TRUE(same_values(expected, f.realize({96, 4}, device_target())[0])) << offset;
        in.reset();
    }
}

TEST(Offload, WaitsForEachKernelOnlyUnderProfile) {
    const auto host_code = [](const Target &target) {
        Func f;
        f(x) = x;
        f.gpu_tile(x, xi, 8);
        enable(f, target);
        std::ostringstream text;
        text << f.compile_to_module({}, "pipeline", target).functions().front().body;
        return text.str();
    };
    const std::string plain = host_code(core_target());
    EXPECT_THAT(plain, AllOf(HasSubstr("lanewise_launch("), HasSubstr("lanewise_flush("),
                             testing::Not(HasSubstr("halide_vulkan")),
                             testing::Not(HasSubstr("device_sync"))));
    EXPECT_THAT(host_code(core_target().with_feature(Target::Profile)),
                HasSubstr("halide_device_sync_global("));
}

TEST(Offload, RefusesWhatVulkanLacksAndNamesTheFunc) {
    const auto refusal = [](const std::function<void(Func &, Func &)> &schedule) {
        Func inner("inner"), outer("outer");
        inner(x) = x;
        outer(x) = inner(x) + inner(x + Param<int>("reach"));
        schedule(inner, outer);
        return error_of([&] { compile_kernels(outer); });
    };
    EXPECT_THAT(refusal([](Func &g, Func &f) {
                    g.compute_root().store_in(MemoryType::GPUTexture).gpu_tile(x, xi, 8);
                    f.gpu_tile(x, xi, 8);
                }),
                AllOf(HasSubstr("\"inner"), HasSubstr("GPUTexture")));
    EXPECT_THAT(refusal([](Func &g, Func &f) {
                    f.gpu_tile(x, xi, 8);
                    g.compute_at(f, xi).store_in(MemoryType::Stack);
                }),
                AllOf(HasSubstr("\"inner"), HasSubstr("run time")));
}

TEST(Offload, RefusesAPointerInAKernel) {
    Func f("addresses");
    f(x) = select(x > 0, Param<void *>("first"), Param<void *>("second"));
    f.gpu_tile(x, xi, 8);
    EXPECT_THAT(error_of([&] { compile_kernels(f); }),
                AllOf(HasSubstr("\"addresses"), HasSubstr("pointer")));
}

TEST(Offload, AVariantThatGainsNothingIsDropped) {
    const auto variant = [](const Assumptions &assumptions, uint32_t code) {
        ShaderVariant result;
        result.plan.assumptions = assumptions;
        result.shader.spirv = {code};
        return result;
    };
    DeviceKernel kernel;
    kernel.add_variant(variant({{3, 4, 0}, {4, 4, 0}}, 1));
    kernel.add_variant(variant({{4, 4, 0}}, 2));
    kernel.add_variant(variant({}, 2));
    ASSERT_EQ(kernel.variants.size(), 2);
    EXPECT_EQ(kernel.variants[0].plan.assumptions.size(), 2);
    EXPECT_TRUE(kernel.variants[1].plan.assumptions.empty());
}

TEST(HostFacts, SeparatesWhatIsProvenFromWhatIsLikely) {
    const auto variable = [](const char *name) { return Variable::make(Int(32), name); };
    const Expr buffer = Variable::make(type_of<halide_buffer_t *>(), "in.buffer");
    HostFacts host;
    host.push("stride", Call::make(Int(32), Call::buffer_get_stride, {buffer, 1}, Call::Extern));
    host.push("row", Expr());
    host.push("start", variable("stride") * 4 + 3);
    KernelArguments arguments;
    arguments.buffers.resize(1);
    arguments.words = {variable("start"), variable("row"), variable("parameter")};

    const std::vector<ArgumentFacts> facts = host.of_words(arguments);
    ASSERT_EQ(facts.size(), 7);
    EXPECT_EQ(facts[0].likely, ModulusRemainder());
    EXPECT_EQ(facts[3].proven, ModulusRemainder());
    EXPECT_EQ(facts[3].likely, ModulusRemainder(1024, 0));
    EXPECT_EQ(facts[4].proven, ModulusRemainder(4, 3));
    EXPECT_EQ(facts[4].likely, ModulusRemainder(4096, 3));
    EXPECT_EQ(facts[5].likely, ModulusRemainder());
    EXPECT_EQ(facts[6].proven, ModulusRemainder());
    EXPECT_EQ(facts[6].likely, ModulusRemainder(1024, 0));
}

}  // namespace
}  // namespace lanewise::test
