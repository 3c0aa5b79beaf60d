// What Metal has beyond the other APIs that Halide's runtimes launch. apis_test.cpp has the rest.
#include "ir/statements.h"
#include "metal/compile_metal.h"
#include "printers/api_pipeline.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const Target apple_silicon("arm-64-osx-metal"), iphone("arm-64-ios-metal");

class ApisMetal : public testing::Test {
protected:
    /// Runs the kernels of `apple` in the stand-in, compares with the CPU, and gives their source.
    static std::string source_of_right(const PipelineBuilder &build,
                                       const std::vector<int> &extents,
                                       const Target &apple = iphone, const Options &options = {}) {
        const Realization expected = build(false).realize(extents, get_host_target());
        Pipeline pipeline(build(true));
        enable(pipeline, apple, options);
        const ApiPipeline compiled(pipeline, apple);
        Realization actual(Buffer<>(expected[0].type(), extents));
        EXPECT_EQ(compiled.run(actual).message, "");
        EXPECT_TRUE(same_values(expected[0], actual[0]));
        return compiled.source();
    }

    PipelineBuilder tiled(const std::function<Expr()> &value, int lanes = 1) const {
        return [=](bool on_gpu) {
            Func f("f");
            f(x, y) = value();
            if (on_gpu) {
                schedule_rows(f, x, y, lanes);
            }
            return f;
        };
    }

    /// Each of 64 threads combines its terms into one of 8 bins.
    PipelineBuilder binned(Type type, bool in_shared_memory,
                           const std::function<Expr(const Expr &, const Expr &)> &combine) const {
        return [=](bool on_gpu) {
            const RDom r(0, 256);
            const RVar step, term;
            Func bins("bins"), f("f");
            bins(x) = cast(type, 3);
            bins(r / 50) = combine(bins(r / 50), cast(type, noise(UInt(8), {256})(r)));
            f(x) = bins(x);
            if (on_gpu) {
                f.bound(x, 0, 8).gpu_tile(x, thread, 8);
                Stage update =
                    bins.update().atomic(true).split(r, step, term, 64).gpu_threads(term);
                if (in_shared_memory) {
                    bins.compute_at(f, x).gpu_threads(x);
                } else {
                    bins.compute_root().gpu_tile(x, thread, 8);
                    update.gpu_blocks(step);
                }
            }
            return f;
        };
    }

    Var x{"x"}, y{"y"}, thread{"thread"}, row{"row"};
};

TEST_F(ApisMetal, AnAlignedBufferGetsWideAccessesAndACropAtAnyByteIsRight) {
    ImageParam input(UInt(8), 2);
    const Func f = tiled([&] { return input(x, y) + input(x + 9, y); }, 16)(true);
    const ApiPipeline pipeline(f, DeviceAPI::Metal);
    EXPECT_THAT(pipeline.source(), HasSubstr("const device uint4 *"));
    const Buffer<uint8_t> pixels = noise(UInt(8), {96, 3});
    for (const int first : {0, 16, 1, 4, 7}) {
        // The crop ends where its allocation does, so a load past its end is a fault.
        Buffer<uint8_t> whole = pixels.copy();
        whole.crop(0, 0, first + 64 + 9);
        whole.set_host_dirty();
        ASSERT_EQ(whole.copy_to_device(stand_in_interface()), 0);
        Buffer<uint8_t> crop(whole.get()->cropped(0, first, 64 + 9));
        crop.raw_buffer()->dim[0].min = 0;  // set_min would drop the device memory
        input.set(crop);
        Buffer<uint8_t> output(64, 3);
        Realization results(output);
        ASSERT_EQ(pipeline.run(results).message, "") << first;
        output.for_each_element([&](int i, int j) {
            ASSERT_EQ(output(i, j), uint8_t(pixels(first + i, j) + pixels(first + i + 9, j)));
        });
        EXPECT_THAT(last_entry(), testing::EndsWith(first % 16 == 0 ? "variant0" : "variant1"));
        input.reset();
    }
}

TEST_F(ApisMetal, AStridedLoadStaysInsideTheFuncThatItReads) {
    const auto build = [&](bool on_gpu) {
        Func stage, f;
        stage(x) = x * x;
        f(x) = stage(3 * x);
        if (on_gpu) {
            stage.compute_root().gpu_blocks(x);
            f.split(x, x, thread, 4).vectorize(thread).gpu_blocks(x);
        }
        return f;
    };
    source_of_right(build, {16});
}

TEST_F(ApisMetal, ABlendingTailReadsNoOldValueWhereItsStoreIsMasked) {
    for (const auto tail : {TailStrategy::RoundUpAndBlend, TailStrategy::ShiftInwardsAndBlend}) {
        const auto build = [&](bool on_gpu) {
            Func stage, f;
            stage(x, y) = x + 10 * y;
            f(x, y) = stage(x, y);
            if (on_gpu) {
                stage.compute_root()
                    .reorder_storage(y, x)
                    .split(x, x, thread, 4, TailStrategy::PredicateStores)
                    .split(y, y, row, 4, tail)
                    .reorder(thread, row, y, x)
                    .vectorize(thread)
                    .vectorize(row)
                    .gpu_blocks(x);
                f.gpu_blocks(y);
            }
            return f;
        };
        source_of_right(build, {5, 7});
    }
}

TEST_F(ApisMetal, LongsNeedMetal23AndWordsNoVersion) {
    const auto value = [&](Type type) {
        return [=] {
            const Expr a = noise(type, {40, 3}, 1)(x, y), b = noise(type, {40, 3}, 2)(x, y);
            return (a >> 2) / (b >> 20) + (a >> 24) * (b >> 24) + min(a, b) % 1000;
        };
    };
    for (const Type type : {Int(64), UInt(64)}) {
        source_of_right(tiled([&] { return value(type)() ^ cast(type, x); }, 6), {40, 3});
        EXPECT_THAT(compile_kernels(tiled(value(type))(true), iphone)[0].features,
                    ElementsAre("Metal 2.3"));
    }
    EXPECT_THAT(compile_kernels(tiled(value(Int(32)))(true), iphone)[0].features, IsEmpty());
}

TEST_F(ApisMetal, AnOlderLanguageSaysWhichVersionAKernelNeeds) {
    const ScopedValue<int> chosen(metal_version, 220);
    Pipeline longs(tiled([&] { return noise(Int(64), {40, 3})(x, y) * x; })(true));
    enable(longs, iphone);
    Realization output(Buffer<int64_t>(40, 3));
    EXPECT_THAT(ApiPipeline(longs, iphone).run(output).message, HasSubstr("needs Metal 2.3"));
}

TEST_F(ApisMetal, ABarrierForBothMemoriesCompilesInTheFirstVersion) {
    const auto build = [&](bool on_gpu) {
        Func shared, on_heap, f;
        shared(x) = x * x;
        on_heap(x) = x + 7;
        f(x) = shared(x + 1) + on_heap(x + 1);
        if (on_gpu) {
            f.gpu_tile(x, thread, 8);
            shared.compute_at(f, x).gpu_threads(x);
            on_heap.compute_at(f, x).gpu_threads(x).store_in(MemoryType::Heap);
        }
        return f;
    };
    for (const int version : {100, 120}) {
        const ScopedValue<int> chosen(metal_version, version);
        EXPECT_THAT(source_of_right(build, {16}), HasSubstr("(BOTH_FENCES)"));
    }
}

TEST_F(ApisMetal, NoFormThatApplesCompilerIsKnownToGetWrong) {
    const auto word = [&](int seed) { return noise(UInt(32), {40, 3}, seed)(x, y); };
    const PipelineBuilder build = tiled([&] { return lerp(word(1), word(2), word(3)) % word(4); });
    EXPECT_THAT(source_of_right(build, {40, 3}), Not(HasSubstr("mulhi")));
    int remainders = 0;
    for_each_expression(compile_kernels(build(true), iphone)[0].variants[0].ir, [&](const Expr &e) {
        if (const Call *call = Call::as_intrinsic(e, {Call::mod_round_to_zero})) {
            remainders++;
            const auto *sum = call->args[0].as<Add>();
            EXPECT_TRUE(sum && !is_const(sum->b)) << e;
        }
    });
    EXPECT_GT(remainders, 0);
}

TEST_F(ApisMetal, AtomicsOfUpTo32Bits) {
    for (const bool in_shared_memory : {false, true}) {
        for (const Type type : {Int(32), UInt(8), Float(32)}) {
            source_of_right(binned(type, in_shared_memory, std::plus()), {8});
        }
        const auto largest = [](const Expr &a, const Expr &b) { return max(a, b); };
        EXPECT_THAT(source_of_right(binned(UInt(32), in_shared_memory, largest), {8}),
                    HasSubstr("atomic_fetch_max_explicit"));
    }
}

TEST_F(ApisMetal, AppleSiliconAddsFloatsItselfFromMetal3) {
    for (const int version : {230, 300}) {
        const ScopedValue<int> chosen(metal_version, version);
        for (const bool in_shared_memory : {false, true}) {
            EXPECT_THAT(source_of_right(binned(Float(32), in_shared_memory, std::plus()), {8},
                                        apple_silicon),
                        HasSubstr("atomic_float"));
        }
    }
}

TEST_F(ApisMetal, TheLanesOfAVectorAddFloatsOneByOne) {
    const auto build = [&](bool on_gpu) {
        const RDom r(0, 32);
        Func sums;
        sums(x) += cast<float>(noise(UInt(8), {8, 32})(x, r));
        if (on_gpu) {
            sums.bound(x, 0, 8).gpu_blocks(x);
            sums.update().atomic().split(x, x, thread, 4).reorder(thread, r, x);
            sums.update().vectorize(thread).gpu_threads(r).gpu_blocks(x);
        }
        return sums;
    };
    EXPECT_THAT(source_of_right(build, {8}, apple_silicon), HasSubstr("add_float(buffer"));
}

TEST_F(ApisMetal, LanesAreSimdGroupsOnAppleSiliconAndShareMemoryElsewhere) {
    const auto lanes = [&](int count) -> PipelineBuilder {
        return [=](bool on_gpu) {
            Func stage, f;
            stage(x, y) = x * x + y;
            f(x, y) = stage(x - 1, y) * 2 + stage(x + 1, y);
            if (on_gpu) {
                f.gpu_tile(x, y, thread, row, count, 2).gpu_lanes(thread);
                stage.compute_at(f, row).split(x, x, thread, count, TailStrategy::RoundUp);
                stage.gpu_lanes(thread).unroll(x);
            }
            return f;
        };
    };
    EXPECT_THAT(source_of_right(lanes(16), {32, 4}, apple_silicon), HasSubstr("simd_shuffle"));
    EXPECT_THAT(source_of_right(lanes(64), {64, 4}, apple_silicon), Not(HasSubstr("simd")));
    EXPECT_THAT(source_of_right(lanes(16), {32, 4}, iphone), Not(HasSubstr("simd")));
}

TEST_F(ApisMetal, NeighboursCombineTheirAtomicsOnAppleSilicon) {
    const auto build = [&](bool on_gpu) {
        const RDom r(0, 100);
        const RVar step, term;
        Func sums;
        sums(y) += cast<int>(noise(UInt(8), {100, 3})(r, y));
        if (on_gpu) {
            sums.gpu_blocks(y).update().atomic().split(r, step, term, 40).reorder(step, term, y);
            sums.update().gpu_threads(term).gpu_blocks(y);
        }
        return sums;
    };
    EXPECT_THAT(source_of_right(build, {3}, apple_silicon), HasSubstr("simd_sum"));
}

TEST_F(ApisMetal, HalvesAreNativeOnlyWithFastMath) {
    const PipelineBuilder build = tiled(
        [&] {
            const Expr small = cast<float16_t>(noise(UInt(8), {40, 3})(x, y) / 8);
            return small * small - cast<float16_t>(x);
        },
        4);
    Options fast;
    fast.fast_math = true;
    EXPECT_THAT(source_of_right(build, {40, 3}, iphone, fast), HasSubstr("half4"));
    EXPECT_THAT(source_of_right(build, {40, 3}), Not(HasSubstr("half")));
}

TEST_F(ApisMetal, AFailedCheckHasTheDevicesValuesAndPrintsComeFirst) {
    const ApiPipeline pipeline(tiled([&] {
                                   const Expr value = print_when(x == 3, x * 0.5F, "in row", y);
                                   return require(x != 21, value, "is forbidden at", x * 3);
                               })(true),
                               DeviceAPI::Metal);
    EXPECT_THAT(pipeline.source(), HasSubstr("return;"));
    Realization results(Buffer<float>(32, 1));
    const CallResult result = pipeline.run(results);
    EXPECT_THAT(result.message, HasSubstr("10.500000 is forbidden at 63"));
    EXPECT_EQ(result.printed, "1.500000 in row 0\n");
}

TEST_F(ApisMetal, ThreadgroupMemoryOfASizeThatOnlyTheLaunchKnows) {
    Param<int> reach("reach", 5);
    const auto build = [&](bool on_gpu) {
        Func bytes, words, f("wide");
        bytes(x) = cast<uint8_t>(x * 7);
        words(x) = x * x;
        f(x) = bytes(x) + words(x) + bytes(x + reach) * words(x + reach);
        if (on_gpu) {
            f.gpu_tile(x, thread, 16);
            for (Func stage : {bytes, words}) {
                stage.compute_at(f, x).split(x, x, thread, 16).gpu_threads(thread);
            }
        }
        return f;
    };
    EXPECT_THAT(source_of_right(build, {48}), HasSubstr("[[threadgroup(0)]]"));
    reach.set(9000);
    Realization results(Buffer<int>(48));
    EXPECT_THAT(ApiPipeline(build(true), DeviceAPI::Metal).run(results).message,
                testing::ContainsRegex("Func \"wide.*bytes of threadgroup memory, and Metal has"));
}

TEST_F(ApisMetal, AUsersNamesStayOutOfTheSource) {
    const std::string name = "*/ kernel\n#error \"\\";
    const std::string source = source_of_right(
        [&](bool on_gpu) {
            const Var own("device");
            Func f(name);
            f(own) = own + Param<int>("float4", 2);
            return on_gpu ? f.gpu_tile(own, thread, 8) : f;
        },
        {16});
    EXPECT_THAT(source, HasSubstr("kernel void kernel0_kernelerror"));
    EXPECT_THAT(source, Not(HasSubstr("float4")));
}

std::string refusal_of(const Func &f) {
    return error_of([&] { compile_kernels(f, iphone); });
}

TEST(Metal, ItsLimitsAreCompileErrorsThatNameTheFunc) {
    const Var x, thread;
    const auto sum_of_inputs = [&](int count) {
        Expr total = 0;
        for (int i = 0; i < count; i++) {
            total += ImageParam(Int(32), 1)(x);
        }
        Func f("many");
        f(x) = total;
        return f.gpu_tile(x, thread, 8);
    };
    EXPECT_EQ(refusal_of(sum_of_inputs(29)), "no error");
    EXPECT_THAT(refusal_of(sum_of_inputs(30)), testing::ContainsRegex("\"many.*needs 31 buffers"));

    const auto staged = [&](int threads, int reach) {
        Func stage, f("staged");
        stage(x) = x * x;
        f(x) = stage(x) + stage(x + reach);
        stage.compute_at(f.gpu_tile(x, thread, threads), x);
        return f;
    };
    EXPECT_EQ(refusal_of(staged(1024, 7168)), "no error");
    EXPECT_THAT(refusal_of(staged(1025, 1)), HasSubstr("1025 threads a block, and Metal has 1024"));
    EXPECT_THAT(refusal_of(staged(1024, 7172)), HasSubstr("32784 bytes of threadgroup memory"));
}

TEST_F(ApisMetal, ThereAreNoDoublesAndNoAtomicLongs) {
    EXPECT_THAT(refusal_of(tiled([&] { return sqrt(cast<double>(x)); })(true)),
                HasSubstr("Metal kernels have no float64"));
    EXPECT_THAT(refusal_of(binned(Int(64), false, std::plus())(true)),
                testing::ContainsRegex("Func \"bins.*64-bit atomics.*rfactor"));
}

}  // namespace
}  // namespace lanewise::test
