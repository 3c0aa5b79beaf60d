#include "interpreter/kernel_builder.h"
#include "ir/statements.h"
#include "optimize/accumulate_in_registers.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

class AccumulateInRegisters : public testing::Test {
protected:
    static Stmt add_to(const Expr &index, const Expr &addend) {
        return store("f", index, load("f", index) * 3 + addend);
    }

    static Stmt kernel_of(const std::vector<Stmt> &body) {
        return make_kernel(1, 1, 0, {serial_loop("r", int_var("turns"), Block::make(body))});
    }

    static std::vector<int> run(const Stmt &kernel, int turns, int stride) {
        Interpreter machine;
        machine.set("turns", turns).set("stride", stride);
        machine.set_buffer("f", std::vector{1, 2, 3, 4, 5, 6, 7, 8});
        machine.run(kernel);
        return machine.buffer<int>("f");
    }

    /// Checks the results, and tells whether the pass did anything.
    static bool rewrites(const std::vector<Stmt> &body) {
        const Stmt before = kernel_of(body), after = accumulate_in_registers(before);
        for (const int stride : {0, 1, 2, 3}) {
            EXPECT_EQ(run(after, 4, stride), run(before, 4, stride)) << stride;
        }
        // With no turn, an index may be anything.
        EXPECT_EQ(run(after, 0, 100), run(before, 0, 100));
        return !after.same_as(before);
    }

    Expr r = int_var("r"), stride = int_var("stride");
};

TEST_F(AccumulateInRegisters, TheLoopNoLongerStores) {
    const Stmt kernel = accumulate_in_registers(kernel_of({add_to(0, r), add_to(1, r)}));
    const Stmt loop = find_statement(kernel, [](const Stmt &s) {
        return s.as<For>() && s.as<For>()->for_type == ForType::Serial;
    });
    const auto stores_f = [](const Stmt &s) { return s.as<Store>() && s.as<Store>()->name == "f"; };
    EXPECT_FALSE(find_statement(loop, stores_f).defined()) << kernel;
}

TEST_F(AccumulateInRegisters, ElementsThatTurnOutToOverlapStayInMemory) {
    EXPECT_TRUE(rewrites({add_to(stride, r)}));
    EXPECT_TRUE(rewrites({add_to(0, r), add_to(stride, load("f", stride * 2))}));
    const Expr pair = Ramp::make(r, 1, 2);
    EXPECT_TRUE(
        rewrites({add_to(Ramp::make(2, 1, 2), pair), add_to(Ramp::make(stride, 1, 2), pair)}));
    EXPECT_FALSE(rewrites({add_to(Ramp::make(0, 1, 2), pair), add_to(1, r)}));
}

TEST_F(AccumulateInRegisters, AnAccessThatMovesOrMayBeSkippedKeepsTheBufferInMemory) {
    EXPECT_FALSE(rewrites({add_to(1, load("f", r))}));
    EXPECT_FALSE(rewrites({IfThenElse::make(r > 9, add_to(99, r))}));
    EXPECT_FALSE(rewrites({add_to(0, r), barrier(CodeGen_GPU_Dev::MemoryFenceType::Device)}));
}

}  // namespace
}  // namespace lanewise::test
