#include "printers/api_pipeline.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

const Var x("x"), y("y"), block("block"), thread("thread"), lane("lane");
const std::vector<DeviceAPI> every_api{DeviceAPI::Metal, DeviceAPI::WebGPU, DeviceAPI::D3D12Compute,
                                       DeviceAPI::OpenCL};

Realization blank_results(const Func &output, const std::vector<int> &extents) {
    std::vector<Buffer<>> buffers;
    for (const Type type : output.types()) {
        buffers.emplace_back(type, extents);
    }
    return Realization(std::move(buffers));
}

/// A pipeline for the CPU and for each API, compiled once.
class Comparison {
public:
    Comparison(const PipelineBuilder &build, const std::vector<DeviceAPI> &apis = every_api)
        : reference_(build(false)), cpu_(reference_, DeviceAPI::Host) {
        for (const DeviceAPI api : apis) {
            try {
                devices_.emplace(api, ApiPipeline(build(true), api));
            } catch (const Error &error) {
                ADD_FAILURE() << api << ": " << error.what();
            }
        }
    }

    const std::string &source(DeviceAPI api) const { return devices_.at(api).source(); }

    /// D3D12's kernels only have to compile.
    void expect_same_values(const std::vector<int> &extents, double tolerance = 0) const {
        Realization expected = blank_results(reference_, extents);
        ASSERT_EQ(cpu_.run(expected).message, "");
        for (const auto &[api, device] : devices_) {
            Realization actual = blank_results(reference_, extents);
            const CallResult result = device.run(actual);
            EXPECT_EQ(result.code, 0) << api << ": " << result.message;
            const bool has_run = result.code == 0 && api != DeviceAPI::D3D12Compute;
            for (size_t i = 0; has_run && i < expected.size(); i++) {
                EXPECT_TRUE(same_values(expected[i], actual[i], tolerance))
                    << api << ", value " << i;
            }
        }
    }

    /// Expects the CPU's error code, and a message that matches `pattern` as the CPU's does.
    void expect_same_failure(const std::vector<int> &extents, const std::string &pattern) const {
        Realization results = blank_results(reference_, extents);
        const CallResult expected = cpu_.run(results);
        ASSERT_NE(expected.code, 0);
        ASSERT_THAT(expected.message, testing::ContainsRegex(pattern));
        for (const auto &[api, device] : devices_) {
            if (api != DeviceAPI::D3D12Compute) {
                results = blank_results(reference_, extents);
                const CallResult actual = device.run(results);
                EXPECT_EQ(actual.code, expected.code) << api;
                EXPECT_THAT(actual.message, testing::ContainsRegex(pattern)) << api;
            }
        }
    }

private:
    Func reference_;
    ApiPipeline cpu_;
    std::map<DeviceAPI, ApiPipeline> devices_;
};

constexpr int width = 168;

Expr sample(Type type, uint32_t seed) {
    return noise(type, {width}, seed)(x);
}

/// Row `y` of the result is `values[y]`, as a `type`.
Func table_of(Type type, std::vector<Expr> values, int lanes, bool on_gpu) {
    for (Expr &value : values) {
        value = cast(type, value);
    }
    Func f("f");
    f(x, y) = mux(y, values);
    f.bound(y, 0, static_cast<int>(values.size())).reorder(y, x).unroll(y);
    if (on_gpu) {
        f.split(x, x, lane, lanes).vectorize(lane).gpu_tile(x, block, thread, 4);
    }
    return f;
}

void expect_same_table(Type type, const std::function<std::vector<Expr>()> &values, int lanes,
                       double tolerance = 0, const std::vector<DeviceAPI> &apis = every_api) {
    Comparison([&](bool on_gpu) { return table_of(type, values(), lanes, on_gpu); }, apis)
        .expect_same_values({width, static_cast<int>(values().size())}, tolerance);
}

TEST(Apis, ThirtyTwoLanesWithEveryKindOfAccess) {
    const Comparison comparison([](bool on_gpu) {
        const Buffer<uint8_t> in = noise(UInt(8), {3 * width, 2});
        const Buffer<float> table = noise(Float(32), {256});
        const Expr rgb = (cast<uint16_t>(in(3 * x, y)) + in(3 * x + 1, y) + in(3 * x + 2, y)) / 3;
        Func f("f");
        f(x, y) = {cast<uint8_t>(rgb) ^ in(width - x, y), table(in(x, y)), in(x, y) < 99};
        if (on_gpu) {
            schedule_rows(f, x, y, 32, TailStrategy::Predicate);
        }
        return f;
    });
    comparison.expect_same_values({101, 2});
    EXPECT_THAT(comparison.source(DeviceAPI::Metal), testing::HasSubstr("uint4"));
    EXPECT_THAT(comparison.source(DeviceAPI::OpenCL), testing::HasSubstr("uchar16"));
}

TEST(Apis, ShufflesAndReinterprets) {
    Comparison([](bool on_gpu) {
        const Buffer<int16_t> halves = noise(Int(16), {2 * width});
        const Buffer<uint32_t> words = noise(UInt(32), {width});
        const Buffer<bool> flags = noise(Bool(), {width});
        Func f("f");
        f(x) = {select(x % 2 == 0, halves(x / 2), halves(x / 2 + 9)),
                concat_bits({halves(2 * x), halves(2 * x + 1)}),
                extract_bits<uint8_t>(words(x / 4), 8 * (x % 4)),
                select(flags(x / 2), flags(x), !flags(width - 1 - x))};
        f.bound(x, 0, 160);
        return on_gpu ? f.split(x, x, lane, 20).vectorize(lane).gpu_tile(x, block, thread, 4) : f;
    }).expect_same_values({160});
}

std::vector<Expr> integer_operations(const std::vector<Type> &types) {
    std::vector<Expr> values;
    for (const Type type : types) {
        const Expr a = sample(type, 1), b = sample(type, 2);
        const Expr small = b % 7 - 3;
        values.insert(values.end(),
                      {a / small, a % small, a / 7, (a >> 4) << cast<int8_t>(small), absd(a, b),
                       saturating_add(a, b), select(a < b, type.min(), a),
                       popcount(a) + count_leading_zeros(b & 3) * count_trailing_zeros(a & 12)});
        if (type.bits() < 64) {  // The CPU has no wider product.
            values.push_back(rounding_mul_shift_right(a, b, type.bits() - 1));
        }
    }
    return values;
}

TEST(Apis, IntegerOperations) {
    expect_same_table(
        Int(32),
        [] {
            return integer_operations({Int(8), UInt(16), Int(32), UInt(32)});
        },
        3);
}

TEST(Apis, ExactFloatOperations) {
    const auto values = []() -> std::vector<Expr> {
        const Expr a = sample(Float(32), 1), b = sample(Float(32), 2) + 2.5F;
        const Expr nearly_one = 1 + b / 4096;
        return {strict_float(a % b),
                strict_float(a / b),
                sqrt(b),
                round(a * 4) + floor(a) + abs(a),
                select(a < 0, Float(32).min(), a),
                cast<int8_t>(a * 60),
                strict_float(nearly_one * nearly_one - (1 + b / 2048)),
                strict_float((a + 1e8F) - 1e8F),
                sample(Float(16), 3) * cast<float16_t>(a)};
    };
    expect_same_table(Float(32), values, 7);
}

TEST(Apis, MathFunctions) {
    const auto values = []() -> std::vector<Expr> {
        const Expr a = sample(Float(32), 1), b = sample(Float(32), 2) + 2.5F;
        return {sin(a), exp(a), atan2(a, b), tanh(a), pow(b, a), fast_inverse_sqrt(b) > 1.01F};
    };
    expect_same_table(Float(32), values, 2, 1e-5);
}

TEST(Apis, ScalarsOfEveryType) {
    const auto values = []() -> std::vector<Expr> {
        const Expr on = Param<bool>("on", true);
        const Expr half = Param<float16_t>("half", float16_t(1.5));
        return {select(on, x, -1), Param<uint8_t>("byte", 200) + x, Param<int16_t>("low", -300) * x,
                cast<float>(half) * x, cast<float>(Param<double>("wide", 0.25)) * x};
    };
    expect_same_table(Float(32), values, 4);
}

// Only the strides, which are arguments, say that threads have different elements of `f`.
TEST(Apis, ReductionsAcrossLanesNeedNoAtomics) {
    Comparison([](bool on_gpu) {
        const Buffer<int8_t> in = noise(Int(8), {24 * 12, 2});
        const RDom r(0, 24);
        Func f("f");
        f(x, y) = {0, cast<int8_t>(1), -1e9F};
        const Expr value = in(24 * x + r, y);
        f(x, y) = {f(x, y)[0] + value, f(x, y)[1] * (value | 1), max(f(x, y)[2], value)};
        if (on_gpu) {
            f.update().atomic().vectorize(r, 12).split(x, x, lane, 3).vectorize(lane);
            f.update().gpu_tile(x, block, thread, 2).gpu_blocks(y);
        }
        return f;
    }).expect_same_values({12, 2});
}

TEST(Apis, LanesReadEachOtherThroughSharedMemory) {
    const Var column, row, lane, thread;
    Comparison([&](bool on_gpu) {
        const Buffer<> image = noise(UInt(8), {40, 6});
        Func bytes, sums, f;
        bytes(column, row) = image(column, row) / 2;
        sums(column, row) = cast<float>(bytes(column, row)) + bytes(column + 1, row);
        f(column, row) = sums(column, row) - sums(column + 2, row);
        if (on_gpu) {
            f.gpu_tile(column, row, lane, thread, 8, 2).gpu_lanes(lane);
            bytes.compute_at(f, column).gpu_threads(column, row);
            sums.compute_at(f, thread)
                .split(column, column, lane, 8, TailStrategy::GuardWithIf)
                .gpu_lanes(lane);
        }
        return f;
    }).expect_same_values({32, 6});
}

TEST(Apis, AFailedCheckBeforeABarrierReachesTheHost) {
    Param<int> bad("bad");
    const Comparison comparison([&](bool on_gpu) {
        Func index("index"), scale("scale"), f("f");
        const Expr byte = noise(UInt(8), {2 * width})(x);
        index(x) = require(x != bad, byte, "first check at", x);
        scale(x) = cast<float16_t>(byte);
        const Expr value = noise(Float(32), {256})(index(x + 1)) * cast<float>(scale(x + 2));
        f(x) = require(x + 1000 != bad, value, "second check of", bad);
        index.compute_root();
        if (on_gpu) {
            f.split(x, block, x, 24).split(x, thread, lane, 6).vectorize(lane);
            f.gpu_blocks(block).gpu_threads(thread);
            index.compute_at(f, block)
                .split(x, thread, lane, 6)
                .vectorize(lane)
                .gpu_threads(thread);
            scale.compute_at(f, block).gpu_threads(x);
        }
        return f;
    });
    bad.set(30);
    comparison.expect_same_failure({width}, "Requirement Failed.*first check at");
    bad.set(1100);
    comparison.expect_same_failure({width}, "Requirement Failed.*second check of 1100");
    bad.set(-1);
    comparison.expect_same_values({width});
}

TEST(Apis, AViolatedBoundIsReportedFromALoopOfLaunches) {
    const Comparison comparison([](bool on_gpu) {
        const Var c("c");
        Func g("g"), f("f");
        g(c, x, y) = x + c * y;
        f(c, x, y) = g(c, x, y) * 8;
        g.bound(c, 0, 3).compute_root();
        if (on_gpu) {
            f.gpu_tile(x, block, thread, 8, TailStrategy::GuardWithIf);
            g.compute_at(f, block).gpu_threads(x);
        }
        return f;
    });
    comparison.expect_same_failure({4, 21, 3}, R"(Bounds given for g\S* in c)");
    comparison.expect_same_values({3, 21, 3});
}

TEST(Apis, AValueThatCanNotBeBroughtBackIsNotShownAsZero) {
    for (const DeviceAPI api : {DeviceAPI::OpenCL, DeviceAPI::WebGPU, DeviceAPI::Metal}) {
        Func g("g"), f("f");
        g(x) = x;
        f(x) = g(x) * 2;
        g.compute_at(f.gpu_tile(x, block, thread, 8), block).bound(x, 0, 8).gpu_threads(x);
        Realization results(Buffer<int>(16));
        const CallResult result = ApiPipeline(f, api).run(results);
        EXPECT_EQ(result.code, halide_error_code_explicit_bounds_too_small) << api;
        EXPECT_THAT(result.message,
                    testing::HasSubstr(api == DeviceAPI::Metal ? "(from 8 to 15)" : "0, 7, ?, ?)"));
    }
}

TEST(ApisOpenCL, SixtyFourBitTypes) {
    const auto values = [] {
        std::vector<Expr> all = integer_operations({Int(64)});
        const Expr a = sample(Float(64), 1);
        all.insert(all.end(), {reinterpret<int64_t>(strict_float(a * Expr(0.1) / 3)), exp(a) * 1e6F,
                               select(sample(UInt(8), 3) < 99, sample(UInt(64), 4) % 1000003, 7)});
        return all;
    };
    expect_same_table(Int(64), values, 21, 0, {DeviceAPI::OpenCL});
}

TEST(ApisOpenCL, ContendedAtomics) {
    const auto build = [](bool on_gpu) {
        const Buffer<uint8_t> in = noise(UInt(8), {1024});
        const RDom r(0, 1024);
        const Expr bin = cast<int>(in(r)) % 12;
        const RVar outer("outer"), inner("inner"), lanes("lanes");
        std::vector<Expr> results;
        for (const Type type : {Int(32), UInt(8), Int(16), Float(32), Int(64)}) {
            Func total;
            total(x) = cast(type, 0);
            total(bin) = type == Int(16) ? max(total(bin), cast(type, in(r)) - 99)
                                         : total(bin) + cast(type, in(r));
            total.compute_root();
            if (on_gpu) {
                total.update().atomic().split(r, outer, lanes, 2).vectorize(lanes);
                total.update().gpu_tile(outer, inner, 16);
            }
            results.push_back(total(x));
        }
        Func shared("shared"), f("f");
        shared(x) = 0;
        shared(bin) += 1;
        results.push_back(shared(x));
        f(x) = Tuple(results);
        f.bound(x, 0, 12);
        if (on_gpu) {
            f.gpu_tile(x, block, thread, 12);
            shared.compute_at(f, block)
                .update()
                .atomic()
                .split(r, outer, inner, 16)
                .gpu_threads(inner);
        }
        return f;
    };
    Comparison(build, {DeviceAPI::OpenCL}).expect_same_values({12});
}

TEST(ApisOpenCL, Textures) {
    const auto build = [](bool on_gpu) {
        Func g("g"), f("f");
        g(x, y) = noise(UInt(8), {width, 2})(x, y) / 3;
        f(x, y) = g(x, y) + g(x + 1, y);
        if (on_gpu) {
            schedule_rows(g.compute_root().store_in(MemoryType::GPUTexture), x, y, 5,
                          TailStrategy::ShiftInwards);
            schedule_rows(f, x, y, 5, TailStrategy::ShiftInwards);
        }
        return f;
    };
    Comparison(build, {DeviceAPI::OpenCL}).expect_same_values({100, 2});
}

}  // namespace
}  // namespace lanewise::test
