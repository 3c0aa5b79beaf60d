#include "interpreter/kernel_builder.h"
#include "ir/intrinsics.h"
#include "memory/low_bits.h"

#include <gmock/gmock.h>
#include <random>

namespace lanewise::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Expr word(int index) {
    return make_intrinsic(Intrinsic::Argument, Int(32), {index});
}

TEST(LowBitsGraph, BlamesTheWordsThatAnAssumptionWouldAlign) {
    LowBitsGraph graph({{}, {}, LowBits::of(4, 0)});
    Scope<LowBitsGraph::Node> variables;
    variables.push("y", graph.loop_variable("y"));
    variables.push("x", graph.loop_variable("x"));
    const auto index =
        graph.add(int_var("y") * word(1) + int_var("x") * 16 + word(2) + 3, variables);
    EXPECT_EQ(graph[index].count, 0);
    EXPECT_THAT(graph.blame(index, 4).words, ElementsAre(1));

    graph.reevaluate({{}, LowBits::of(4, 0), LowBits::of(4, 0)});
    EXPECT_EQ(graph[index].count, 4);
    EXPECT_EQ(graph[index].value, 3U);
    EXPECT_THAT(graph.blame(index, 4).words, IsEmpty());
}

TEST(LowBitsGraph, WhatItKnowsIsTrueOfEveryValue) {
    std::mt19937 random(1);
    int known_bits = 0;
    for (int round = 0; round < 2000; round++) {
        // Each term is an expression of the words, and the value that it has when arithmetic wraps.
        std::vector<std::pair<Expr, uint32_t>> terms;
        std::vector<LowBits> words;
        for (int i = 0; i < 3; i++) {
            const auto value = static_cast<uint32_t>(random() << random() % 6);
            words.push_back(LowBits::of(static_cast<int>(random() % 8), value));
            terms.emplace_back(cast<uint32_t>(word(i)), value);
        }
        const auto constant = static_cast<uint32_t>(random() % 64);
        terms.emplace_back(Expr(constant), constant);
        for (int step = 0; step < 4; step++) {
            const auto [a, x] = terms[random() % terms.size()];
            const auto [b, y] = terms[random() % terms.size()];
            const auto distance = static_cast<uint32_t>(random() % 5);
            const std::pair<Expr, uint32_t> choices[] = {{a + b, x + y},
                                                         {a - b, x - y},
                                                         {a * b, x * y},
                                                         {a & b, x & y},
                                                         {a << Expr(distance), x << distance},
                                                         {a >> Expr(distance), x >> distance},
                                                         {min(a, b), std::min(x, y)},
                                                         {select(a < b, b, a), std::max(x, y)}};
            terms.push_back(choices[random() % std::size(choices)]);
        }
        LowBitsGraph graph(words);
        Scope<LowBitsGraph::Node> variables;
        const auto &[e, value] = terms.back();
        const LowBits bits = graph[graph.add(e, variables)];
        ASSERT_EQ(bits.value, LowBits::of(bits.count, value).value) << e;
        known_bits += bits.count;
    }
    EXPECT_GT(known_bits, 2 * 2000);
}

}  // namespace
}  // namespace lanewise::test
