// What Lanewise refuses, and what it leaves alone. No kernel runs here.
#include "ir/kernel.h"
#include "printers/api_pipeline.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

void expect_refusal(const Func &output, const Target &target,
                    const std::vector<std::string> &phrases) {
    const std::string message = error_of([&] { compile_kernels(output, target); });
    for (const std::string &phrase : phrases) {
        EXPECT_THAT(message, testing::HasSubstr(phrase)) << target;
    }
}

Func tiled(const std::string &name, const std::function<Expr(const Var &)> &value) {
    const Var index, inner;
    Func f(name);
    f(index) = value(index);
    return f.gpu_tile(index, inner, 8);
}

Func histogram_of(Type type, bool in_shared_memory) {
    const Var bin, inner;
    const RVar threads;
    const RDom r(0, 64);
    Func counts("counts"), f;
    counts(bin) = cast(type, 0);
    counts(r * r % 8) += cast(type, 1);
    f(bin) = counts(bin);
    f.bound(bin, 0, 8);
    if (in_shared_memory) {
        counts.compute_at(f.gpu_tile(bin, inner, 8), bin).update().atomic().gpu_threads(r);
    } else {
        counts.compute_root().update().atomic().gpu_tile(r, threads, 8);
    }
    return f;
}

TEST(Printers, WhatAnApiLacksIsRefusedWithTheFuncAndTheWayOut) {
    const Func precise = tiled("precise", [](const Var &i) { return sqrt(cast<double>(i)); });
    const Func square = tiled("square", [](const Var &i) { return cast<int64_t>(i) * i; });
    for (const DeviceAPI api : {DeviceAPI::WebGPU, DeviceAPI::D3D12Compute}) {
        const Target target = target_with(api);
        expect_refusal(precise, target, {"Func \"precise", "float64", "Use a 32-bit type"});
        expect_refusal(square, target, {"Func \"square", "int64", "Use a 32-bit type"});
        expect_refusal(histogram_of(Int(32), false), target,
                       {"Func \"counts", "atomics", "rfactor"});
    }
    const Target opencl = get_host_target().with_feature(Target::OpenCL);
    expect_refusal(precise, opencl, {"Func \"precise", "Add cl_doubles"});
    expect_refusal(histogram_of(Int(64), false), opencl, {"Func \"counts", "Add cl_atomics64"});
    expect_refusal(histogram_of(Float(64), false), target_with(DeviceAPI::OpenCL),
                   {"Func \"counts", "float64", "rfactor"});
    expect_refusal(histogram_of(Float(32), true), opencl,
                   {"Func \"counts", "shared memory", "Heap"});

    const Func brain = tiled("brain", [](const Var &i) { return cast<bfloat16_t>(i); });
    expect_refusal(brain, target_with(DeviceAPI::D3D12Compute), {"Func \"brain", "as uint16"});
    expect_refusal(brain, Target("arm-64-osx-metal-large_buffers"),
                   {"Func \"brain", "large_buffers"});
    expect_refusal(tiled("noisy", [](const Var &i) { return print(i); }), opencl,
                   {"noisy", "print()"});
}

/// A lowering pass that notes the statement that it is given.
class Witness : public IRMutator {
public:
    Stmt seen;

    using IRMutator::mutate;
    Stmt mutate(const Stmt &pipeline) override { return seen = pipeline; }
};

std::vector<const For *> loops_on(DeviceAPI api, const Stmt &pipeline) {
    std::vector<const For *> loops;
    rewrite_kernels(
        pipeline, [&](const For *loop) { return loop->device_api == api; },
        [&](const For *loop) { return loops.emplace_back(loop); });
    return loops;
}

// Halide's code generators get the very nodes that they would get without Lanewise.
TEST(Printers, CudaAndHostCodeAreUntouched) {
    for (const DeviceAPI last_api : {DeviceAPI::CUDA, DeviceAPI::Metal}) {
        const Var i, inner, lanes;
        Func on_host, on_cuda, last;
        on_host(i) = require(i < 1000, cast<uint8_t>(i) / 3);
        on_cuda(i) = on_host(2 * i) % 7;
        last(i) = on_cuda(i) * 5;
        on_host.compute_root().vectorize(i, 32);
        on_cuda.compute_root().split(i, i, lanes, 8).vectorize(lanes);
        on_cuda.gpu_tile(i, inner, 8, TailStrategy::Auto, DeviceAPI::CUDA);
        last.split(i, i, lanes, 8)
            .vectorize(lanes)
            .gpu_tile(i, inner, 8, TailStrategy::Auto, last_api);

        const Target target("x86-64-linux-cuda-metal");
        Witness before, after;
        Pipeline pipeline(last);
        pipeline.add_custom_lowering_pass(&before, nullptr);
        enable(pipeline, target);
        pipeline.add_custom_lowering_pass(&after, nullptr);
        pipeline.compile_to_module({}, "mixed", target);

        EXPECT_EQ(after.seen.same_as(before.seen), last_api == DeviceAPI::CUDA);
        for (const DeviceAPI api : {DeviceAPI::CUDA, DeviceAPI::None}) {
            const std::vector<const For *> loops = loops_on(api, before.seen);
            EXPECT_FALSE(loops.empty());
            EXPECT_EQ(loops_on(api, after.seen), loops);
        }
    }
}

}  // namespace
}  // namespace lanewise::test
