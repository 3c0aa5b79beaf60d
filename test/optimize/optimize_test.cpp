#include "interpreter/ir_nodes.h"
#include "interpreter/kernel_builder.h"
#include "ir/expressions.h"
#include "ir/kernel.h"
#include "memory/lower_memory.h"
#include "narrow/widen_narrow_types.h"
#include "optimize/coalesce_wide_threads.h"
#include "optimize/compute_in_words.h"
#include "optimize/delay_stores.h"
#include "optimize/reuse_loads.h"

#include "support/pipelines.h"
#include "support/spirv_text.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include <numeric>

namespace lanewise::test {
namespace {

Expr bytes_at(int first) {
    return load("in", Ramp::make(first, 1, 16), UInt(8));
}

/// The lanes of the widest vector that it takes to store `value`, which must keep its meaning.
int widest_vector_for(const Expr &value) {
    const Stmt original = store("out", Ramp::make(0, 1, 16), cast(UInt(8, 16), value));
    const Stmt optimized = widen_narrow_types(compute_in_words(
        lower_memory(original, vulkan_profile(Target("x86-64-linux-vulkan")), {}, {})));

    std::vector<uint8_t> input(32, 255);
    std::generate_n(input.begin(), 12, [next = 0]() mutable { return next += 37; });
    Interpreter expected;
    expected.set_buffer("in", input).set_buffer("out", 16);
    Interpreter actual = expected;
    expected.run(original);
    actual.run(optimized);
    EXPECT_EQ(actual.buffer<uint8_t>("out"), expected.buffer<uint8_t>("out"));

    int widest = 0;
    for (const Shuffle *op : nodes_in<Shuffle>(optimized)) {
        widest = std::max(widest, op->type.lanes());
    }
    return widest;
}

TEST(ReuseLoads, OverlappingTapsBecomeOneLoad) {
    const auto loads_for = [](const Stmt &body) {
        const Stmt original = make_kernel(1, 1, 0, {body});
        const Stmt merged = reuse_loads(original);
        std::vector<uint8_t> input(19);
        std::iota(input.begin(), input.end(), 1);
        Interpreter expected;
        expected.set_buffer("in", input).set_buffer("out", 16);
        Interpreter actual = expected;
        expected.run(original);
        actual.run(merged);
        EXPECT_EQ(actual.buffer<uint8_t>("out"), expected.buffer<uint8_t>("out"));
        return nodes_in<Load>(merged).size();
    };
    const auto output = [](const Expr &value) { return store("out", Ramp::make(0, 1, 16), value); };
    EXPECT_EQ(loads_for(output(bytes_at(1) * bytes_at(3) - bytes_at(0))), 1);
    // These would read past the end, if they were loaded where the program does not load them.
    const Expr never = thread_id() > 0;
    EXPECT_EQ(
        loads_for(Block::make(output(bytes_at(0)), IfThenElse::make(never, output(bytes_at(5))))),
        2);
    EXPECT_EQ(loads_for(output(bytes_at(0) + if_then_else(never, bytes_at(5), bytes_at(0)))), 2);
}

Expr weighted_sum(int weight) {
    const auto tap = [](int first) { return cast(UInt(16, 16), bytes_at(first)); };
    return tap(0) + tap(1) * weight + tap(2) + 2;
}

TEST(ComputeInWords, BytesThatOnlyMoveStayPacked) {
    EXPECT_LT(widest_vector_for(bytes_at(3)), 8);
}

TEST(ComputeInWords, SumsThatFitSixteenBitsAreComputedInPairs) {
    EXPECT_EQ(widest_vector_for(weighted_sum(2) >> 2), 8);
    EXPECT_EQ(widest_vector_for(weighted_sum(254) >> 7), 8);
}

TEST(ComputeInWords, SumsThatCanOverflowAreNot) {
    EXPECT_GE(widest_vector_for(weighted_sum(255) >> 7), 16);
}

TEST(CoalesceWideThreads, NeighbouringThreadsStoreNeighbouringPieces) {
    const Expr index = Ramp::make(thread_id() * 12, 1, 12);
    const Stmt body =
        IfThenElse::make(thread_id() < 4, store("out", index, load("in", index * 2) + index));
    const Stmt original = make_kernel(1, 5, 0, {body}), coalesced = coalesce_wide_threads(original);

    std::vector<int> input(96);
    std::iota(input.begin(), input.end(), 100);
    Interpreter expected;
    expected.set_buffer("in", input).set_buffer("out", std::vector<int>(60));
    Interpreter actual = expected;
    expected.run(original);
    actual.run(coalesced);
    EXPECT_EQ(actual.buffer<int>("out"), expected.buffer<int>("out"));

    const Stmt first_turn = find_kernel_loops(coalesced).threads[0]->body.as<Block>()->first;
    actual.set_buffer("out", std::vector<int>(60)).set(gpu_thread_name(0), 1).run(first_turn);
    const std::vector<int> out = actual.buffer<int>("out");
    EXPECT_THAT(std::vector(out.begin() + 3, out.begin() + 9),
                testing::ElementsAre(0, 112, 115, 118, 121, 0));
}

TEST(CoalesceWideThreads, KernelsWhoseLanesMeetAreLeftAlone) {
    const Expr index = Ramp::make(thread_id() * 8, 1, 8), value = load("in", index);
    for (const Stmt &body :
         {store("out", index, Shuffle::make_slice(value, 7, -1, 8)), store("in", index, value),
          store("out", value, value), Block::make(store("out", index, value), barrier())}) {
        const Stmt kernel = make_kernel(1, 4, 0, {body});
        EXPECT_TRUE(coalesce_wide_threads(kernel).same_as(kernel)) << body;
    }
}

/// Each row of bytes of the type `a` times one row of `b`, with the products taken in `product`.
Func row_products(Type a, Type b, Type product, bool on_gpu) {
    const Var x, y;
    const RDom r(0, 32);
    Func f;
    f(x, y) = 0;
    f(x, y) += cast<int>(cast(product, noise(a, {32, 6})(r, x)) *
                         cast(product, noise(b, {32, 3}, 2)(r, y)));
    if (on_gpu) {
        const RVar lanes;
        schedule_rows(f.update(), x, y, 2, TailStrategy::RoundUp);
        f.update().split(r, r, lanes, 8).atomic().vectorize(lanes);
    }
    return f;
}

TEST(UseDotProductsVulkan, ExactProductsOfAnySignAreOneInstructionForFourBytes) {
    const std::tuple<Type, Type, Type, std::string> cases[] = {
        {Int(8), Int(8), Int(32), "OpSDot"},   {UInt(8), UInt(8), UInt(16), "OpUDot"},
        {UInt(8), Int(8), Int(16), "OpSUDot"}, {Int(8), UInt(8), Int(32), "OpSUDot"},
        {UInt(8), UInt(8), Int(16), "OpIMul"}, {Int(8), Int(8), UInt(16), "OpIMul"}};
    for (const auto &test : cases) {
        const auto build = [&](bool on_gpu) {
            return row_products(std::get<0>(test), std::get<1>(test), std::get<2>(test), on_gpu);
        };
        const std::string &opcode = std::get<3>(test);
        EXPECT_TRUE(same_as_cpu(build, {6, 3})) << opcode;
        const SpirvText module(compile_kernels(build(true)).back().variants[0].spirv);
        EXPECT_GE(module.count(opcode), 4) << module.text();
        EXPECT_EQ(module.count("DotProduct"), opcode != "OpIMul");
    }
}

/// "L" for each load and "S" for each store, in the order that they run.
std::string order_of_accesses(const Stmt &s) {
    struct Recorder : IRVisitor {
        std::string order;

        using IRVisitor::visit;
        void visit(const Load * /*op*/) override { order += 'L'; }
        void visit(const Store *op) override {
            IRVisitor::visit(op);
            order += 'S';
        }
    } recorder;
    s.accept(&recorder);
    return recorder.order;
}

TEST(DelayStores, LoadsGoFirstUnlessTheBufferIsReadOrABarrierIntervenes) {
    const auto copy = [](const std::string &from, int i) { return store("out", i, load(from, i)); };
    const auto order = [](const std::vector<Stmt> &body) {
        return order_of_accesses(delay_stores(make_kernel(1, 1, 0, body)));
    };
    EXPECT_EQ(order({copy("in", 0), copy("in", 1), copy("in", 2)}), "LLLSSS");
    EXPECT_EQ(order({copy("in", 0), copy("out", 1)}), "LSLS");
    EXPECT_EQ(order({copy("in", 0), barrier(), copy("in", 1)}), "LSLS");
}

TEST(DelayStores, AStoreWithAnyOtherVectorIndexStaysInItsPlace) {
    const Expr dense = Ramp::make(thread_id(), 1, 4);
    const Stmt kernel = make_kernel(
        1, 1, 0, {store("out", dense, load("in", dense)), store("out", 9, load("in", 9))});
    EXPECT_EQ(order_of_accesses(delay_stores(kernel)), "LSLS");
}

/// The accesses of `body` once loads are reused, which must not change what it stores.
std::string accesses_with_reuse(const std::vector<Stmt> &body) {
    const Stmt original = Block::make(body), optimized = reuse_loads(original);
    std::vector<int> input(64);
    std::iota(input.begin(), input.end(), 100);
    Interpreter expected;
    expected.set("y", 2).set("stride", 5).set_buffer("in", input).set_buffer("out", input);
    Interpreter actual = expected;
    expected.run(original);
    actual.run(optimized);
    EXPECT_EQ(actual.buffer<int>("out"), expected.buffer<int>("out"));
    return order_of_accesses(optimized);
}

TEST(ReuseLoads, IndicesAreComparedAsPolynomialsThroughLets) {
    const Expr y = int_var("y"), stride = int_var("stride"), row = int_var("row");
    const auto copy = [&](int to, const Expr &start, const Expr &index) {
        return LetStmt::make("row", start, store("out", to, load("in", index)));
    };
    const Stmt first = copy(0, y * stride, row + stride);
    EXPECT_EQ(accesses_with_reuse({first, copy(1, (y + 1) * stride, row)}), "LSS");
    EXPECT_EQ(accesses_with_reuse({first, copy(1, (y + 1) * stride, row + stride)}), "LSLS");
}

TEST(ReuseLoads, OnlyALoadThatHasCertainlyRunIsReused) {
    const Expr y = int_var("y"), far = load("in", y * 99);
    const auto copy = [&](const std::string &from) { return store("out", y, load(from, y) + 1); };
    const Stmt lazy = store("out", 0, if_then_else(y < 0, far, 0));
    EXPECT_EQ(accesses_with_reuse({copy("in"), IfThenElse::make(y > 0, copy("in"))}), "LSS");
    EXPECT_EQ(accesses_with_reuse({IfThenElse::make(y < 0, copy("in")), copy("in")}), "LSLS");
    EXPECT_EQ(accesses_with_reuse({lazy, lazy}), "LSLS");
    EXPECT_EQ(accesses_with_reuse({copy("out"), copy("out")}), "LSLS");
}

TEST(DelayStores, ALaterLetOfTheSameNameDoesNotChangeAWaitingStore) {
    const auto store_twice = [](int value) {
        const Expr t = int_var("t");
        return LetStmt::make("t", value, Block::make(store("out", t, t), store("out", t + 2, t)));
    };
    Interpreter machine;
    machine.set_buffer("out", std::vector<int>(4, -1));
    machine.run(delay_stores(Block::make(store_twice(0), store_twice(1))));
    EXPECT_THAT(machine.buffer<int>("out"), testing::ElementsAre(0, 1, 0, 1));
}

}  // namespace
}  // namespace lanewise::test
