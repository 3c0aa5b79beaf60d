#include "legalize/verify_legal.h"
#include "support/pipelines.h"
#include "support/scratch.h"
#include "support/spirv_text.h"

#include <gmock/gmock.h>

#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace lanewise::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::EndsWith;
using testing::HasSubstr;

const Var x("x"), y("y"), xi("xi");

/// A two-stage blur through shared memory, with every name starting with `prefix`.
Func blur(const std::string &prefix, bool on_gpu = true) {
    ImageParam in(UInt(8), 2, prefix + "in");
    in.set(noise(UInt(8), {200, 3}));
    const Param<uint8_t> bias(prefix + "bias", 9);
    const Var u(prefix + "u"), v(prefix + "v"), block, thread, lane;
    Func halved(prefix + "halved"), f(prefix + "blur");
    halved(u, v) = in(u, v) / 2;
    f(u, v) = halved(u, v) + halved(u + 1, v) + bias;
    if (on_gpu) {
        f.split(u, block, u, 64).split(u, thread, lane, 8).vectorize(lane);
        f.gpu_blocks(block, v).gpu_threads(thread);
        halved.compute_at(f, block).split(u, thread, lane, 8, TailStrategy::RoundUp);
        halved.vectorize(lane).gpu_threads(thread);
    }
    return f;
}

std::vector<std::vector<uint32_t>> spirv_of(const Func &f) {
    const CompiledKernel kernel = compile_kernels(f).at(0);
    std::vector<std::vector<uint32_t>> modules;
    for (const KernelVariant &variant : kernel.variants) {
        modules.push_back(variant.spirv);
    }
    return modules;
}

std::string lowered_text(Pipeline pipeline, const Target &target) {
    std::ostringstream text;
    text << pipeline.compile_to_module(pipeline.infer_arguments(), "pipeline", target);
    return text.str();
}

TEST(Driver, SpirvIsTheSameWhateverTheNames) {
    const auto first = spirv_of(blur("a"));
    EXPECT_EQ(first, spirv_of(blur("a")));
    EXPECT_EQ(first, spirv_of(blur("zz_other_")));
    EXPECT_EQ(SpirvText(first.at(0)).count("OpName"), 0);
}

TEST(Driver, AnInterleaveIsAVectorShuffle) {
    const ImageParam a(Float(32), 2), b(Float(32), 2);
    Func f;
    f(x, y) = select(x % 2 == 0, a(x / 2, y), b(x / 2, y));
    f.output_buffer().dim(0).set_min(0);
    schedule_rows(f, x, y, 8, TailStrategy::RoundUp);
    const SpirvText text(spirv_of(f).at(0));
    std::set<std::vector<std::string>> lanes;
    for (const auto &shuffle : text.all("OpVectorShuffle")) {
        lanes.emplace(shuffle.operands.begin() + 3, shuffle.operands.end());
    }
    EXPECT_EQ(lanes, (decltype(lanes){{"0", "4", "1", "5"}, {"2", "6", "3", "7"}})) << text.text();
}

TEST(Driver, ReportsEachStageWithDistinctVariants) {
    Func f("stages");
    f(x, y) = ImageParam(Float(32), 2)(x, y);
    f(x, y) += 1.0F;
    schedule_rows(f, x, y, 4);
    schedule_rows(f.update(), x, y, 1);
    const std::vector<CompiledKernel> kernels =
        compile_kernels(f, all_types_target(), never_widening());
    ASSERT_EQ(kernels.size(), 2);
    EXPECT_EQ(kernels[0].name, f.name());
    EXPECT_EQ(kernels[1].name, f.name() + ".update(0)");
    EXPECT_EQ(kernels[0].device_api, DeviceAPI::Vulkan);
    ASSERT_GT(kernels[0].variants.size(), 1);
    EXPECT_NE(kernels[0].variants.front().spirv, kernels[0].variants.back().spirv);
    EXPECT_EQ(kernels[1].variants.size(), 1);
}

TEST(Driver, ASecondEnableReplacesTheFirstAndRecompiles) {
    Func f;
    f(x) = x;
    f.vectorize(x, 8);
    int first = 0;
    int second = 0;
    Options options;
    options.host_lane_limit = 4;
    options.on_kernel = [&](const CompiledKernel &) { first++; };
    enable(f, get_host_target(), options);
    f.realize({16}, get_host_target());
    const int loops = first;
    ASSERT_GT(loops, 0);

    options.on_kernel = [&](const CompiledKernel &) { second++; };
    enable(f, get_host_target(), options);
    f.realize({16}, get_host_target());
    EXPECT_EQ(first, loops);
    EXPECT_EQ(second, loops);
}

TEST(Driver, AHostLaneLimitSplitsHostLoops) {
    const auto build = [] {
        Func f;
        f(x, y) = noise(Int(16), {80, 3})(2 * x, y) / 3;
        return f.vectorize(x, 11).parallel(y);
    };
    Func limited = build();
    int loops = 0;
    Options options;
    options.host_lane_limit = 3;
    options.on_kernel = [&](const CompiledKernel &kernel) {
        verify_legal(kernel.variants.at(0).ir, LaneLimits::up_to(3));
        loops++;
    };
    enable(limited, get_host_target(), options);
    EXPECT_TRUE(same_values(build().realize({40, 3}, get_host_target())[0],
                            limited.realize({40, 3}, get_host_target())[0]));
    EXPECT_GT(loops, 0);
}

TEST(Driver, LeavesCudaAloneAndLegalizesMetal) {
    Func f;
    f(x, y) = cast<float>(x + y);
    schedule_rows(f, x, y, 16);
    EXPECT_TRUE(compile_kernels(f, get_host_target().with_feature(Target::CUDA)).empty());

    const std::vector<CompiledKernel> kernels = compile_kernels(f, Target("arm-64-osx-metal"));
    ASSERT_EQ(kernels.size(), 1);
    EXPECT_EQ(kernels[0].device_api, DeviceAPI::Metal);
    EXPECT_TRUE(kernels[0].variants.at(0).spirv.empty());
}

TEST(Driver, RefusesBadCalls) {
    Func undefined;
    EXPECT_THAT(error_of([&] { enable(undefined, core_target()); }), HasSubstr("undefined"));

    Pipeline pipeline(blur("p"));
    Options options;
    options.host_lane_limit = -1;
    EXPECT_THAT(error_of([&] { enable(pipeline, core_target(), options); }),
                HasSubstr("host_lane_limit"));

    enable(pipeline, get_host_target());
    EXPECT_THAT(error_of([&] { lowered_text(pipeline, core_target()); }), HasSubstr("same Target"));
}

TEST(Driver, AnObjectFileCallsOnlyOurRuntime) {
    const Scratch scratch;
    const Target target("arm-64-android-vulkan-no_runtime");
    Pipeline pipeline(blur("aot"));
    enable(pipeline, target);
    const std::string file = scratch.path / "blur.o";
    pipeline.compile_to_object(file, pipeline.infer_arguments(), "blur", target);

    const std::vector<char> bytes = read_entire_file(file);
    EXPECT_THAT(std::string(bytes.begin(), bytes.end()),
                AllOf(HasSubstr("LWKT"), HasSubstr("lanewise_launch"),
                      HasSubstr("lanewise_device_interface"),
                      testing::Not(HasSubstr("halide_vulkan"))));
}

TEST(Driver, DumpsStayInTheirFolderWhateverTheNames) {
    const Scratch scratch;
    setenv("LANEWISE_DUMP", (scratch.path / "dump").c_str(), 1);
    const auto modules = spirv_of(blur("/a b\n\"" + std::string(300, 'n')));
    std::ofstream(scratch.path / "file") << "in the way";
    setenv("LANEWISE_DUMP", (scratch.path / "file").c_str(), 1);
    const std::string error = error_of([] { compile_kernels(blur("b")); });
    unsetenv("LANEWISE_DUMP");
    EXPECT_THAT(error, HasSubstr("LANEWISE_DUMP"));

    const fs::path folder = fs::directory_iterator(scratch.path / "dump")->path();
    EXPECT_THAT(folder.filename().string(), testing::MatchesRegex("[0-9]+_+a_b_+n+"));
    std::vector<std::string> files;
    for (const fs::directory_entry &file : fs::directory_iterator(folder)) {
        files.push_back(file.path().filename());
    }
    EXPECT_THAT(files, AllOf(Contains("00_input.stmt"), Contains(EndsWith("_legalize.stmt")),
                             Contains("times.txt")));
    const std::vector<char> dumped = read_entire_file(folder / "variant0.spv");
    ASSERT_EQ(dumped.size(), modules[0].size() * sizeof(uint32_t));
    EXPECT_EQ(std::memcmp(dumped.data(), modules[0].data(), dumped.size()), 0);
}

TEST(VulkanDriver, OddNamesRun) {
    const auto build = [](bool on_gpu) { return blur("a b/\"%s{}\\\xc3\xa9", on_gpu); };
    EXPECT_TRUE(same_as_cpu(build, {128, 3}));
}

TEST(VulkanDriver, ACallableRuns) {
    ImageParam in(Float(32), 2);
    Func f;
    f(x, y) = in(x, y) * 2;
    const Buffer<float> input = noise(Float(32), {50, 2});
    in.set(input);
    const Buffer<float> expected = f.realize({50, 2}, get_host_target());

    schedule_rows(f, x, y, 8);
    enable(f, device_target());
    Buffer<float> actual(50, 2);
    ASSERT_EQ(f.compile_to_callable({in}, device_target())(input, actual), 0);
    ASSERT_TRUE(actual.device_dirty());
    ASSERT_EQ(actual.copy_to_host(), 0);
    EXPECT_TRUE(same_values(expected, actual));
}

TEST(SameValues, SeesOneDifferentElement) {
    const Buffer<float> a = noise(Float(32), {5, 3});
    Buffer<float> b = a.copy();
    EXPECT_TRUE(same_values(a, b));
    b(4, 2) += 0.01F;
    EXPECT_FALSE(same_values(a, b, 0.001));
    EXPECT_TRUE(same_values(a, b, 0.1));
    EXPECT_FALSE(same_values(noise(Int(8), {9}, 1), noise(Int(8), {9}, 2)));
}

}  // namespace
}  // namespace lanewise::test
