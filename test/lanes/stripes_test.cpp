#include "lanes/stripes.h"

#include "interpreter/kernel_builder.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

LinearForm unknown_below(const char *name, int end, bool by_lane) {
    return {{{int_var(name), 1, {0, end - 1}, {by_lane, !by_lane}}}, 0};
}

LinearForm plus_constant(LinearForm form, int constant) {
    form.constant += constant;
    return form;
}

TEST(Stripes, EveryElementIsFoundWhereItWasDealt) {
    constexpr int size = 96;
    int own = 0, shuffled = 0;
    for (const Stripes stripes : {Stripes{1, 4}, Stripes{2, 4}, Stripes{3, 3}, Stripes{4, 8}}) {
        const LinearForm lane = unknown_below("lane", static_cast<int>(stripes.lanes), true),
                         turn = unknown_below("turn", 3, false);
        for (int choice = 0; choice < 5 * 10 * 7; choice++) {
            const LinearForm index =
                plus_constant(lane * (choice % 5) + turn * (choice / 5 % 10), choice / 50 * 3);
            const std::optional<LinearForm> own_place = stripes.own_place(index, lane);
            const std::optional<Stripes::Source> source = stripes.source_of(index, size);
            own += own_place ? 1 : 0;
            shuffled += source ? 1 : 0;
            for (int point = 0; point < stripes.lanes * 3; point++) {
                Interpreter machine;
                machine.set("lane", point / 3).set("turn", point % 3);
                const auto value = [&](const Expr &e) { return machine.evaluate(e).as_int(); };
                const int64_t element = value(index.expr()),
                              holder = element / stripes.width % stripes.lanes;
                const int64_t place = element / (stripes.width * stripes.lanes) * stripes.width +
                                      element % stripes.width;
                if (own_place) {
                    ASSERT_EQ(holder, point / 3) << index.expr();
                    ASSERT_EQ(value(own_place->expr()), place) << index.expr();
                }
                if (source) {
                    std::vector<int64_t> places;
                    for (const Stripes::Source::Candidate &candidate : source->candidates) {
                        ASSERT_FALSE(expr_uses_var(candidate.place, "lane"));
                        if (value(candidate.condition) != 0) {
                            places.push_back(value(candidate.place));
                        }
                    }
                    ASSERT_EQ(value(source->lane), holder) << index.expr();
                    ASSERT_THAT(places, testing::ElementsAre(place)) << index.expr();
                }
            }
        }
    }
    EXPECT_GT(own, 10);
    EXPECT_GT(shuffled, 1000);
}

TEST(Stripes, AGatherFromALargeArrayIsNotShuffled) {
    const LinearForm anywhere = unknown_below("hint", 1024, true);
    EXPECT_EQ((Stripes{1, 32}.source_of(anywhere, 256).value().candidates.size()), 8);
    EXPECT_FALSE((Stripes{1, 32}.source_of(anywhere, 1024)));
}

}  // namespace
}  // namespace lanewise::test
