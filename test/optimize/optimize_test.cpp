#include "interpreter/ir_nodes.h"
#include "interpreter/kernel_builder.h"
#include "memory/lower_memory.h"
#include "narrow/widen_narrow_types.h"
#include "optimize/compute_in_words.h"
#include "optimize/delay_stores.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace lanewise::test {
namespace {

Expr bytes_at(int first) {
    return load("in", Ramp::make(first, 1, 16), UInt(8));
}

/// The lanes of the widest vector that it takes to store `value`, which must keep its meaning.
int widest_vector_for(const Expr &value) {
    const Stmt original = store("out", Ramp::make(0, 1, 16), cast(UInt(8, 16), value));
    const Stmt optimized = widen_narrow_types(
        compute_in_words(lower_memory(original, Target("x86-64-linux-vulkan"), {}, {})));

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
