#include "ir/expressions.h"

#include <gtest/gtest.h>

namespace lanewise {
namespace {

TEST(Expressions, AnElementwiseNodeIsRebuiltAtAnotherWidth) {
    const auto choice = [](int lanes) {
        const Type type = Int(16, lanes);
        return Select::make(Variable::make(Bool(lanes), "c"), Variable::make(type, "a"),
                            Variable::make(type, "b"));
    };
    EXPECT_TRUE(equal(with_operands(choice(8), operands_of(choice(3)), 3), choice(3)));
}

TEST(Expressions, SharedNodesAreSearchedOnce) {
    Expr e = Variable::make(Int(32), "x");
    for (int i = 0; i < 100; i++) {
        e = Add::make(e, e);
    }
    int visits = 0;
    EXPECT_FALSE(any_node(e, [&](const Expr &) { return ++visits < 0; }));
    EXPECT_EQ(visits, 101);
}

}  // namespace
}  // namespace lanewise
