// The shape of the legalizer's output. Its meaning is the business of the fuzzer and the CPU tests.
#include "legalize/legalize_vectors.h"

#include "driver/compile_pipeline.h"
#include "interpreter/ir_nodes.h"
#include "interpreter/kernel_builder.h"
#include "ir/bindings.h"
#include "ir/expressions.h"
#include "legalize/verify_legal.h"
#include "support/pipelines.h"

#include <lanewise/passes.h>

#include <gmock/gmock.h>

#include <numeric>

namespace lanewise::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

Expr dense(int lanes, const Expr &base = 0) {
    return Ramp::make(base, 1, lanes);
}

Stmt output(const Expr &value) {
    return store("out", value.type().is_scalar() ? 0 : dense(value.type().lanes()), value);
}

Stmt legalized(const Stmt &s, const LaneLimits &limits = LaneLimits::up_to(4)) {
    Stmt legal = legalize_vectors(s, limits);
    verify_legal(legal, limits);
    return legal;
}

std::vector<int> store_widths(const Stmt &s) {
    std::vector<int> widths;
    for (const Store *op : nodes_in<Store>(s)) {
        widths.push_back(op->value.type().lanes());
    }
    return widths;
}

Interpreter machine_with_counting_input() {
    std::vector<int> counting(64);
    std::iota(counting.begin(), counting.end(), 0);
    Interpreter machine;
    machine.set_buffer("in", counting).set_buffer("out", std::vector<int>(8));
    return machine;
}

TEST(Legalize, OnlyLoopsOfAnApiWithALaneCapAreTouched) {
    const Stmt wide = output(load("in", dense(16)));
    const Stmt host = serial_loop("x", 4, wide),
               cuda = make_kernel(1, 1, 0, {wide}, DeviceAPI::CUDA);
    const Stmt uncapped = Block::make({wide, host, cuda});
    std::vector<int> widths;
    Options options;
    options.on_kernel = [&](const CompiledKernel &kernel) {
        widths = store_widths(kernel.variants.front().ir);
    };
    const Target target("x86-64-linux-cuda-metal");
    EXPECT_TRUE(compile_pipeline(uncapped, {}, target, options).same_as(uncapped));
    EXPECT_THAT(widths, testing::IsEmpty());

    for (const DeviceAPI api :
         {DeviceAPI::Vulkan, DeviceAPI::Metal, DeviceAPI::WebGPU, DeviceAPI::D3D12Compute}) {
        const Stmt result =
            compile_pipeline(Block::make(make_kernel(1, 1, 0, {wide}, api), uncapped), {},
                             target.with_feature(target_feature_for_device_api(api)), options);
        EXPECT_THAT(std::exchange(widths, {}), ElementsAre(4, 4, 4, 4));
        EXPECT_THAT(nodes_in<For>(result), testing::IsSupersetOf(nodes_in<For>(uncapped)));
    }
}

TEST(Legalize, ALegalKernelComesBackAsItIs) {
    const Stmt kernel = make_kernel(
        1, 1, 0,
        {LetStmt::make("v", load("in", dense(4)), output(Variable::make(Int(32, 4), "v") * 2))});
    EXPECT_TRUE(legalized(kernel).same_as(kernel));
}

TEST(Legalize, OpenClsLimitsAreASet) {
    const LaneLimits opencl = DeviceProfile::of(DeviceAPI::OpenCL, Target()).value().lanes;
    EXPECT_THAT(store_widths(legalized(output(dense(5)), opencl)), ElementsAre(4, 1));
    EXPECT_THAT(store_widths(legalized(output(dense(31)), opencl)), ElementsAre(16, 8, 4, 3));
}

TEST(Legalize, ShufflesComposeAndIdentitiesVanish) {
    const Expr v = load("in", dense(12)) * 2;
    const Expr twice_reversed = Shuffle::make_slice(Shuffle::make_slice(v, 11, -1, 12), 11, -1, 12);
    EXPECT_THAT(nodes_in<Shuffle>(legalized(output(twice_reversed))), IsEmpty());
}

TEST(Legalize, AnInterleaveTakesOneShuffleOfTwoGroupsForEachGroup) {
    const Stmt legal =
        legalized(output(Shuffle::make_interleave({load("a", dense(8)), load("b", dense(8))})));
    const std::vector<const Shuffle *> shuffles = nodes_in<Shuffle>(legal);
    ASSERT_THAT(shuffles, SizeIs(4));
    EXPECT_THAT(shuffles[0]->indices, ElementsAre(0, 4, 1, 5));
    EXPECT_THAT(shuffles[1]->indices, ElementsAre(2, 6, 3, 7));
}

TEST(Legalize, ASliceOfADenseLoadIsANarrowerLoad) {
    const Stmt legal = legalized(output(Shuffle::make_slice(load("in", dense(32)), 5, 1, 4)));
    ASSERT_THAT(nodes_in<Load>(legal), SizeIs(1));
    EXPECT_TRUE(equal(nodes_in<Load>(legal)[0]->index, dense(4, 5)));
}

TEST(Legalize, UnusedGroupsAreNotComputed) {
    const Stmt legal = legalized(output(lane_of(load("in", dense(64)) * 3, 41)));
    EXPECT_THAT(nodes_in<Load>(legal), SizeIs(1));
    EXPECT_THAT(nodes_in<Mul>(legal), SizeIs(1));
}

TEST(Legalize, AlignmentShiftsOnlyAlongADenseRamp) {
    const auto second_group = [](int stride) {
        const Expr wide = Load::make(Int(32, 8), "in", Ramp::make(int_var("x"), stride, 8), {}, {},
                                     const_true(8), {16, 1});
        const Stmt legal = legalized(output(wide));
        return nodes_in<Load>(legal)[1]->alignment;
    };
    EXPECT_EQ(second_group(1), ModulusRemainder(16, 5));
    EXPECT_EQ(second_group(3), ModulusRemainder());
}

TEST(Legalize, OutputIsLinearInSharedNodesAndLets) {
    constexpr int depth = 200, groups = 16;
    Expr shared = load("in", dense(4 * groups));
    Bindings chain;
    Expr link = chain.bind(shared);
    for (int i = 0; i < depth; i++) {
        shared = Add::make(shared, shared);
        link = chain.bind(Add::make(link, link));
    }
    for (const Expr &value : {shared, chain.wrap(link)}) {
        const Stmt legal = legalized(output(value));
        EXPECT_THAT(nodes_in<LetStmt>(legal), SizeIs((depth + 1) * groups));
    }
}

TEST(Legalize, AStoreThatOverlapsItsLoadsReadsFirst) {
    Interpreter machine = machine_with_counting_input();
    machine.aliases["other_name"] = "in";
    machine.run(legalized(store("in", dense(8, 1), load("other_name", dense(8)))));
    EXPECT_EQ(machine.buffer<int>("in")[5], 4);
    EXPECT_EQ(machine.buffer<int>("in")[8], 7);
}

TEST(Legalize, LanesOfAnAtomicUpdateSeeEachOther) {
    const Expr bin = load("in", dense(9)) % 2;
    const Expr masked = Let::make("m", bin, Variable::make(bin.type(), "m"));
    for (const Expr &index : {bin, masked}) {
        Interpreter machine = machine_with_counting_input();
        machine.run(legalized(Atomic::make("f", "", store("out", index, load("out", index) + 1))));
        EXPECT_THAT(machine.buffer<int>("out"), ElementsAre(5, 4, 0, 0, 0, 0, 0, 0));
    }
}

TEST(Legalize, AnImpureCallUnderAMaskRunsForActiveLanesOnly) {
    const Expr lanes = load("in", dense(8));
    const Expr reversed =
        Shuffle::make_slice(Call::make(Int(32, 8), "effect", {lanes}, Call::Extern), 7, -1, 8);
    Interpreter machine = machine_with_counting_input();
    std::vector<int64_t> calls;
    machine.on_extern = [&](const Call *, const std::vector<Value> &args) {
        calls.push_back(args[0].as_int());
        return args[0];
    };
    machine.run(legalized(output(if_then_else(lanes < 3, reversed, lanes))));
    EXPECT_THAT(calls, ElementsAre(5, 6, 7));
    EXPECT_THAT(machine.buffer<int>("out"), ElementsAre(7, 6, 5, 3, 4, 5, 6, 7));
}

TEST(Legalize, TooManyLanesAreRefused) {
    EXPECT_THAT(store_widths(legalized(output(dense(max_vector_lanes)))), SizeIs(1024));
    const Stmt kernel = make_kernel(1, 1, 0, {output(dense(max_vector_lanes + 1))});
    EXPECT_THAT(error_of([&] { legalize(kernel, 4); }),
                HasSubstr("\"f\" has a vector of 4097 lanes, and the limit is 4096"));
}

TEST(Legalize, TheCheckerRejectsEachKindOfIllegalNode) {
    const Expr v = Variable::make(Int(32, 4), "v");
    for (const Expr &illegal :
         {dense(5), lane_of(v, 1), VectorReduce::make(VectorReduce::Add, v, 1),
          Broadcast::make(dense(2), 2), Ramp::make(dense(2), dense(2), 2),
          if_then_else(v > 0, v, v), Let::make("s", lane_of(v + v, 1), 0)}) {
        EXPECT_THROW(verify_legal(Evaluate::make(illegal), LaneLimits::up_to(4)), InternalError)
            << illegal;
    }
}

}  // namespace
}  // namespace lanewise::test
