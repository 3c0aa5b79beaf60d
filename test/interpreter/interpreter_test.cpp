#include "interpreter/kernel_builder.h"
#include "ir/intrinsics.h"

#include <gmock/gmock.h>

#include <random>

namespace lanewise::test {
namespace {

using testing::ElementsAre;

Expr ramp(const Expr &base, int lanes) {
    return Ramp::make(base, make_one(base.type()), lanes);
}

template <typename T>
void expect_the_cpus_arithmetic() {
    constexpr int count = 256;
    const Type type = type_of<T>();
    std::mt19937_64 random(1);
    const std::vector<T> edges = {0, 1, static_cast<T>(-1), std::numeric_limits<T>::max(),
                                  static_cast<T>(std::numeric_limits<T>::min() + 1)};
    std::vector<T> as(count);
    std::vector<T> bs(count);
    for (size_t i = 0; i < count; i++) {
        as[i] = i < 25 ? edges[i % 5] : static_cast<T>(random());
        bs[i] = i < 25 ? edges[i / 5] : static_cast<T>(random() >> (i % 64));
    }
    const auto operations = [&](const Expr &a, const Expr &b) {
        const Expr amount = cast(type.with_code(Type::Int).with_lanes(a.type().lanes()), b % 7) - 3;
        return std::vector<Expr>{
            a / b,
            a % b,
            min(a, b),
            a < b,
            a >> amount,
            absd(a, b),
            abs(cast(amount.type(), a)),
            popcount(a),
            count_leading_zeros(a),
            count_trailing_zeros(a),
            saturating_add(a, b),
            saturating_sub(a, b),
            rounding_halving_add(a, b),
            rounding_shift_right(a, 2),
            reinterpret(Int(32, a.type().lanes()), cast(Float(32, a.type().lanes()), a))};
    };
    Func cpu;
    const Var x;
    cpu(x) = Tuple(operations(Buffer<T>(as.data(), count)(x), Buffer<T>(bs.data(), count)(x)));
    const Realization expected = cpu.realize({count}, get_host_target());

    Interpreter machine;
    machine.set("a", as).set("b", bs);
    const Type vector = type.with_lanes(count);
    const std::vector<Expr> es =
        operations(Variable::make(vector, "a"), Variable::make(vector, "b"));
    for (size_t i = 0; i < es.size(); i++) {
        const auto *bytes = static_cast<const uint8_t *>(expected[i].data());
        machine.buffers["cpu"].assign(bytes, bytes + expected[i].size_in_bytes());
        EXPECT_EQ(machine.evaluate(es[i]),
                  machine.evaluate(load("cpu", ramp(0, count), expected[i].type())))
            << es[i];
    }
}

TEST(Interpreter, ArithmeticIsTheCpus) {
    expect_the_cpus_arithmetic<int8_t>();
    expect_the_cpus_arithmetic<uint16_t>();
    expect_the_cpus_arithmetic<int32_t>();
    expect_the_cpus_arithmetic<uint64_t>();
}

TEST(Interpreter, LanesAreRearranged) {
    Interpreter machine;
    const auto lanes = [&](const Expr &e) { return machine.evaluate(e).as<int>(); };
    const Expr nested = Ramp::make(ramp(0, 2), Broadcast::make(10, 2), 3);
    EXPECT_THAT(lanes(nested), ElementsAre(0, 1, 10, 11, 20, 21));
    EXPECT_THAT(lanes(Broadcast::make(ramp(4, 2), 2)), ElementsAre(4, 5, 4, 5));
    EXPECT_THAT(lanes(Shuffle::make({nested, 7}, {6, 2})), ElementsAre(7, 10));
    EXPECT_THAT(lanes(VectorReduce::make(VectorReduce::Add, nested, 2)), ElementsAre(11, 52));
    EXPECT_THAT(lanes(Reinterpret::make(UInt(8, 4), 0x04030201)), ElementsAre(1, 2, 3, 4));
    EXPECT_THAT(lanes(Reinterpret::make(UInt(8), ramp(0, 8) < 3)), ElementsAre(7));
}

TEST(Interpreter, AVectorConditionIsLazyInEachLane) {
    Interpreter machine;
    machine.set_buffer("in", std::vector<int>{5, 6});
    std::vector<int64_t> log;
    machine.on_extern = [&](const Call *, const std::vector<Value> &args) {
        log.push_back(args[0].as_int());
        return args[0];
    };
    const Expr v = Variable::make(Int(32, 4), "v");
    const Expr logged = Call::make(v.type(), "log_it", {load("in", ramp(0, 4))}, Call::Extern);
    const Expr arm = Let::make("v", logged, Shuffle::make({v + v}, {3, 2, 1, 0}));
    const auto from_lane = [&](int first) {
        return Call::make(v.type(), Call::if_then_else, {ramp(0, 4) >= first, arm},
                          Call::PureIntrinsic);
    };
    EXPECT_THAT(machine.evaluate(from_lane(2)).as<int>(), ElementsAre(0, 0, 12, 10));
    EXPECT_THAT(log, ElementsAre(5, 6));
    EXPECT_EQ(fault_of(machine, Evaluate::make(from_lane(1))), Fault::OutOfBounds);
}

TEST(Interpreter, AStoreReadsFirstUnlessItIsAtomic) {
    const Expr index = ramp(0, 4) / 3;
    const Stmt update = LetStmt::make("old", load("b", index),
                                      store("b", index, Variable::make(index.type(), "old") + 1));
    Interpreter machine;
    machine.set_buffer("b", 8).run(update);
    EXPECT_THAT(machine.buffer<int>("b"), ElementsAre(1, 1));
    machine.set_buffer("b", 8).run(Atomic::make("b", "", update));
    EXPECT_THAT(machine.buffer<int>("b"), ElementsAre(3, 1));
}

std::optional<Fault::Kind> fault_in(const std::vector<Stmt> &body, int blocks = 1) {
    Interpreter machine;
    machine.set_buffer("out", 16);
    return fault_of(machine, make_kernel(blocks, 4, 4, body));
}

TEST(Interpreter, AWorkgroupFaults) {
    const Expr t = thread_id();
    const Stmt produce = store("shared", t, t);
    const Stmt consume = store("out", t, load("shared", 3 - t));
    const Stmt leave = Evaluate::make(make_intrinsic(Intrinsic::Return, Int(32), {}));
    EXPECT_EQ(fault_in({produce, barrier(), consume}), std::nullopt);
    EXPECT_EQ(fault_in({produce, consume}), Fault::Race);
    EXPECT_EQ(fault_in({produce, barrier(1), consume}), Fault::Race);
    EXPECT_EQ(fault_in({produce, barrier(), consume, produce}), Fault::Race);
    EXPECT_EQ(fault_in({produce, barrier(), consume, barrier(0), produce}), std::nullopt);
    EXPECT_EQ(fault_in({IfThenElse::make(t < 3, produce), barrier(), consume}),
              Fault::UninitializedRead);
    EXPECT_EQ(fault_in({store("shared", t + 1, 0)}), Fault::OutOfBounds);
    EXPECT_EQ(fault_in({IfThenElse::make(t < 3, barrier(), barrier())}), Fault::DivergentBarrier);
    EXPECT_EQ(fault_in({serial_loop("i", t + 1, barrier())}), Fault::DivergentBarrier);
    EXPECT_EQ(fault_in({IfThenElse::make(t == 0, leave), barrier()}), Fault::DivergentBarrier);
    EXPECT_EQ(fault_in({leave, barrier()}), std::nullopt);
    EXPECT_EQ(fault_in({AssertStmt::make(t != 2, 0)}), Fault::FailedCheck);
}

TEST(Interpreter, OnlyAtomicsAndEqualStoresMayShareAPlace) {
    const Stmt add =
        Evaluate::make(make_intrinsic(Intrinsic::AtomicAdd, Int(32), {Expr("out"), 0, 1}));
    EXPECT_EQ(fault_in({store("out", 0, 7)}, 2), std::nullopt);
    EXPECT_EQ(fault_in({store("out", 0, thread_id())}), Fault::Race);
    EXPECT_EQ(fault_in({store("out", thread_id(), block_id())}, 2), Fault::Race);
    EXPECT_EQ(fault_in({store("out", 0, 7), store("out", 0, 8)}), Fault::Race);
    EXPECT_EQ(fault_in({store("out", 0, load("out", 0) + 1)}), Fault::Race);
    EXPECT_EQ(fault_in({Atomic::make("out", "", store("out", 0, load("out", 0) + 1))}, 2),
              std::nullopt);
    EXPECT_EQ(fault_in({add}, 2), std::nullopt);
    EXPECT_EQ(fault_in({add, Evaluate::make(load("out", 0))}), Fault::Race);
}

}  // namespace
}  // namespace lanewise::test
