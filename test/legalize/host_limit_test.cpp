// With a lane limit forced on host code, Halide's CPU back end runs the legalizer's output.
#include "legalize/verify_legal.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

const Var x("x"), y("y");

/// Runs after Lanewise's pass, and makes sure that it had work to do and did it.
class CheckLoops : public IRMutator {
public:
    explicit CheckLoops(int limit) : limit_(limit) {}

private:
    using IRMutator::visit;
    Stmt visit(const For *op) override {
        verify_legal(op, LaneLimits::up_to(limit_));
        return op;
    }

    int limit_;
};

Pipeline limited(const Func &f, int limit) {
    Pipeline pipeline(f);
    Options options;
    options.host_lane_limit = limit;
    enable(pipeline, get_host_target(), options);
    pipeline.add_custom_lowering_pass(new CheckLoops(limit));
    return pipeline;
}

/// `build` makes the pipeline afresh, vectorized or not.
void expect_same_with_limit(const std::function<Func(bool)> &build, const std::vector<int> &extents,
                            int limit = 4) {
    const Realization expected = build(false).realize(extents, get_host_target());
    const Realization actual = limited(build(true), limit).realize(extents, get_host_target());
    for (size_t i = 0; i < expected.size(); i++) {
        EXPECT_TRUE(same_values(expected[i], actual[i])) << "value " << i;
    }
}

TEST(HostLimit, ElementwiseOperationsGathersAndShuffles) {
    const Buffer<> a = noise(UInt(8), {300, 2}, 1), b = noise(Int(16), {300, 2}, 2);
    for (const auto &[lanes, limit] : {std::pair(17, 4), {16, 3}, {6, 1}}) {
        expect_same_with_limit(
            [&, lanes = lanes](bool vectorized) {
                Func f;
                f(x, y) = {saturating_cast<uint8_t>(a(x, y) * 3 + b(x, y) / 7),
                           select(x % 2 == 0, a(x / 2, y), a(x / 2 + 50, y)),
                           a(3 * x, y) - a(3 * x + 2, y),
                           b(cast<int>(a(x, y)), y) > b(99 - x, y),
                           concat_bits({a(2 * x, y), a(2 * x + 1, y)}),
                           extract_bits<uint8_t>(b(x / 2, y), 8 * (x % 2))};
                if (vectorized) {
                    f.vectorize(x, lanes, TailStrategy::Predicate);
                }
                return f;
            },
            {61, 2}, limit);
    }
}

TEST(HostLimit, NestedVectorsAndReductionsOfEveryOperator) {
    const Buffer<> in = noise(Int(8), {12 * 10});
    expect_same_with_limit(
        [&](bool vectorized) {
            const RDom r(0, 12);
            const Expr v = in(12 * x + r);
            Func f;
            f(x) = {0,
                    cast<uint8_t>(1),
                    cast<int8_t>(127),
                    cast<int8_t>(-128),
                    const_true(),
                    const_false(),
                    cast<uint8_t>(0)};
            f(x) = {f(x)[0] + v,
                    f(x)[1] * cast<uint8_t>(v | 1),
                    min(f(x)[2], v),
                    max(f(x)[3], v),
                    f(x)[4] && v > -110,
                    f(x)[5] || v > 110,
                    saturating_add(f(x)[6], cast<uint8_t>(v) / 6)};
            if (vectorized) {
                f.update().atomic(true).vectorize(r).vectorize(x, 5);
            }
            return f;
        },
        {10});
}

TEST(HostLimit, AtomicScattersWhoseLanesCollide) {
    const Buffer<> in = noise(UInt(8), {1024});
    expect_same_with_limit(
        [&](bool vectorized) {
            const RDom r(0, 1024);
            Func f;
            f(x) = 0;
            f(cast<int>(in(r)) % 5) += r;
            if (vectorized) {
                RVar lane;
                f.update().atomic().split(r, r, lane, 16).parallel(r).vectorize(lane);
            }
            return f;
        },
        {5});
}

TEST(HostLimit, AVectorRequireFailsOnlyWhenItShould) {
    Param<int> bad("bad");
    Func f;
    f(x) = require(x != bad, x * 2, "lane", x);
    f.vectorize(x, 9);
    Pipeline pipeline = limited(f, 4);
    bad.set(-1);
    const Buffer<int> result = pipeline.realize({27}, get_host_target());
    EXPECT_EQ(result(26), 52);
    bad.set(14);
    EXPECT_THAT(error_of<RuntimeError>([&] { pipeline.realize({27}, get_host_target()); }),
                testing::HasSubstr("lane 14"));
}

TEST(HostLimit, ATracedStoreIsStillOneEvent) {
    static std::vector<std::vector<int>> events;
    Func f;
    f(x, y) = x * 10 + y;
    f.vectorize(x, 8).trace_stores();
    Pipeline pipeline = limited(f, 3);
    pipeline.jit_handlers().custom_trace = [](JITUserContext *, const halide_trace_event_t *event) {
        if (event->event == halide_trace_store) {
            const auto *values = static_cast<const int *>(event->value);
            events.emplace_back(values, values + event->type.lanes);
            events.back().insert(events.back().end(), event->coordinates,
                                 event->coordinates + event->dimensions);
        }
        return 0;
    };
    events.clear();
    pipeline.realize({8, 2}, get_host_target());
    ASSERT_EQ(events.size(), 2U);
    EXPECT_THAT(events[1], testing::ElementsAre(1, 11, 21, 31, 41, 51, 61, 71, 0, 1, 2, 3, 4, 5, 6,
                                                7, 1, 1, 1, 1, 1, 1, 1, 1));
}

}  // namespace
}  // namespace lanewise::test
