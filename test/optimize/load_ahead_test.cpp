#include "interpreter/kernel_builder.h"
#include "ir/statements.h"
#include "optimize/load_ahead.h"

#include <gmock/gmock.h>

#include <numeric>

namespace lanewise::test {
namespace {

class LoadAhead : public testing::Test {
protected:
    /// Checks the results, and gives the number of loads that come before the first store.
    static int early_loads(const Expr &blocks, const std::vector<Stmt> &body) {
        const Stmt loop = For::make("r", 3, int_var("turns"), ForType::Serial, Partition::Never,
                                    DeviceAPI::None, Block::make(body));
        const Stmt before = make_kernel(blocks, 1, 0, {loop}), after = load_ahead(before);
        for (const int turns : {-1, 0, 1, 16, 45}) {
            const auto run = [&](const Stmt &kernel) {
                std::vector<int> counting(std::max(turns, 0) + 5);
                std::iota(counting.begin(), counting.end(), 1);
                Interpreter machine;
                machine.set("turns", turns)
                    .set("one", 1)
                    .set_buffer("f", counting)
                    .set_buffer("in", counting);
                machine.run(kernel);
                return machine.buffer<int>("f");
            };
            EXPECT_EQ(run(after), run(before)) << turns;
        }
        int loads = 0;
        find_statement(after, [&](const Stmt &s) {
            loads += s.as<LetStmt>() && s.as<LetStmt>()->value.as<Load>() ? 1 : 0;
            return s.as<Store>() != nullptr;
        });
        return loads;
    }

    static Stmt scan(const Expr &i) { return store("f", i, load("f", i - 1) ^ (load("f", i) * 3)); }

    Expr r = int_var("r"), one = int_var("one");
};

TEST_F(LoadAhead, ALoadPassesTheStoresOfOtherElements) {
    // All but the second scan's load of what the first has stored.
    EXPECT_EQ(early_loads(one, {scan(r), scan(r + 1)}), 3);
    EXPECT_EQ(early_loads(one, {scan(r), scan(r + one)}), 2);
    EXPECT_EQ(early_loads(one, {scan(r), store("f", r + 1, load("in", load("f", r) % 4))}), 2);
}

TEST_F(LoadAhead, OnlyASmallGridIsUnrolled) {
    EXPECT_EQ(early_loads(1, {store("f", r, load("in", r + 1) * 2)}), 32);
    EXPECT_EQ(early_loads(one, {store("f", r, load("in", r + 1) * 2)}), 0);
    EXPECT_EQ(early_loads(1, {scan(r)}), 17);
}

}  // namespace
}  // namespace lanewise::test
