#include "interpreter/interpreter.h"
#include "interpreter/kernel_builder.h"
#include "ir/statements.h"
#include "lanewise/passes.h"
#include "optimize/forward_stores.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

// Optimizations that move work between threads or statements must not change its outcome.

TEST(VulkanCoalescing, OverlappingStoresOfAThreadKeepTheirOrder) {
    for (const bool unrolled : {false, true}) {
        const auto build = [&](bool on_gpu) {
            const Var x("x"), y("y"), thread("thread");
            const RDom r(0, 12, 0, 2);
            Func f("f");
            f(x, y) = 0;
            f(r.x + 3 * r.y, y) = r.y + 1;
            if (on_gpu) {
                f.update().allow_race_conditions().vectorize(r.x).gpu_tile(y, thread, 16);
            }
            if (on_gpu && unrolled) {
                f.update().unroll(r.y);
            }
            return f;
        };
        EXPECT_TRUE(same_as_cpu(build, {15, 16})) << unrolled;
    }
}

TEST(VulkanCoalescing, TheLowestFailingLaneIsReported) {
    Buffer<int> data(192);
    data.fill(0);
    data(61) = 500;
    data(65) = 600;
    const Var x("x"), lane("lane"), thread("thread");
    Func f("f");
    f(x) = require(data(x) < 100, data(x));
    f.split(x, x, lane, 12).vectorize(lane).gpu_tile(x, thread, 16);
    EXPECT_THAT(error_of<RuntimeError>([&] { run_on_device(f, {192}); }),
                testing::HasSubstr("500"));
}

TEST(VulkanCoalescing, AThreadThatExitsDropsOnlyItsOwnLanes) {
    struct ExitOfThreadOne : IRMutator {
        using IRMutator::visit;
        Stmt visit(const Store *op) override {
            const Expr thread = Variable::make(Int(32), gpu_thread_name(0));
            return Block::make(IfThenElse::make(thread == 1, exit_thread()), op);
        }
    };
    const Var x("x"), lane("lane"), thread("thread");
    Func f("f");
    f(x) = x;
    f.bound(x, 0, 64).split(x, x, lane, 16).vectorize(lane).gpu_tile(x, thread, 4);
    f.add_custom_lowering_pass(new ExitOfThreadOne);
    enable(f, device_target());
    Buffer<int> result(64);
    result.fill(-1);
    f.realize(result, device_target());
    result.copy_to_host();
    result.for_each_element([&](int i) { EXPECT_EQ(result(i), i / 16 == 1 ? -1 : i); });
}

/// The loads and the stores that are left of `program`, which must keep its meaning.
std::pair<int, int> accesses_after_forwarding(const Stmt &program) {
    const Stmt forwarded = forward_stores(program);
    Interpreter expected;
    expected.set("i", 1).set("j", 1).set_buffer("f", std::vector<int>{3, 5, 7, 11});
    Interpreter actual = expected;
    expected.run(program);
    actual.run(forwarded);
    EXPECT_EQ(actual.buffer<int>("f"), expected.buffer<int>("f"));

    int loads = 0, stores = 0;
    for_each_expression(forwarded, [&](const Expr &e) { loads += e.as<Load>() ? 1 : 0; });
    for_each_statement(forwarded, [&](const Stmt &s) { stores += s.as<Store>() ? 1 : 0; });
    return {loads, stores};
}

TEST(ForwardStores, OnlyWhatNothingElseMaySeeStaysInARegister) {
    const Expr i = Variable::make(Int(32), "i"), j = Variable::make(Int(32), "j");
    const auto twice = [](const Expr &at) { return store("f", at, load("f", at) * 2); };
    EXPECT_EQ(accesses_after_forwarding(Block::make({twice(i + 1), twice(1 + i), twice(i + 1)})),
              std::pair(1, 1));
    // j may be i.
    EXPECT_EQ(accesses_after_forwarding(Block::make({twice(i), twice(j), twice(i)})),
              std::pair(3, 3));
    EXPECT_EQ(accesses_after_forwarding(
                  Block::make(twice(i), store("f", i, load("f", i) + load("f", j)))),
              std::pair(2, 2));
    EXPECT_EQ(accesses_after_forwarding(
                  Block::make({twice(i), IfThenElse::make(i == j, twice(i)), twice(i)})),
              std::pair(3, 3));
}

}  // namespace
}  // namespace lanewise::test
