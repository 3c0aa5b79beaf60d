#include "ir/statements.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

const Var x("x"), y("y"), c("c"), lane("lane"), xi("xi"), yi("yi");

int branches_in(const Stmt &kernel) {
    int count = 0;
    for_each_statement(kernel, [&](const Stmt &s) { count += s.as<IfThenElse>() ? 1 : 0; });
    for_each_expression(kernel, [&](const Expr &e) {
        count += Call::as_intrinsic(e, {Call::if_then_else}) ? 1 : 0;
    });
    return count;
}

using MaskedPipeline = std::function<Func(int lanes, TailStrategy tail, bool on_gpu)>;

Func blend(int lanes, TailStrategy tail, bool on_gpu) {
    const Buffer<> input = noise(UInt(8), {300, 4});
    Func f("f");
    f(x, y) = input(x, y) / 2 + input(x + 1, y + 1) / 2;
    if (on_gpu) {
        schedule_rows(f, x, y, lanes, tail);
    }
    return f;
}

/// Each value is read by the store of another, and the second one at another address.
Func rotate_tuple(int lanes, TailStrategy tail, bool on_gpu) {
    const RDom r(0, 2);
    Func f("f");
    f(x, y) = {cast<uint8_t>(x + y), cast<int16_t>(x), x < y};
    f(x, r + 1) = {cast<uint8_t>(f(x, r)[1]), cast<int16_t>(f(x, r + 1)[0] + r),
                   f(x, r)[2] ^ (f(x, r)[0] > 9)};
    if (on_gpu) {
        f.update()
            .split(x, x, lane, lanes, tail)
            .vectorize(lane)
            .gpu_tile(x, xi, 4, TailStrategy::GuardWithIf)
            .unroll(r);
    }
    return f;
}

Func interleaved(int lanes, TailStrategy tail, bool on_gpu) {
    const Buffer<> input = noise(UInt(16), {3, 300});
    Func f("f");
    f(c, x) = input(2 - c, x) + cast<uint16_t>(c);
    f.bound(c, 0, 3).output_buffer().dim(1).set_stride(3);
    if (on_gpu) {
        f.split(x, x, lane, lanes, tail)
            .vectorize(c)
            .vectorize(lane)
            .gpu_tile(x, xi, 4, TailStrategy::GuardWithIf);
    }
    return f;
}

Func where_large(int lanes, TailStrategy tail, bool on_gpu) {
    const Buffer<> input = noise(Int(32), {300, 4});
    RDom r(0, 4);
    r.where(input(x, r) > 0);
    Func f("f");
    f(x, y) = y;
    f(x, y) += input(x, r) / 8;
    if (on_gpu) {
        schedule_rows(f.update(), x, y, lanes, tail);
    }
    return f;
}

TEST(VulkanMaskedLanes, TailsGiveWhatTheCpuGives) {
    for (const TailStrategy tail : {TailStrategy::GuardWithIf, TailStrategy::Predicate}) {
        const auto of = [&](const MaskedPipeline &build, int lanes) {
            return [=](bool on_gpu) { return build(lanes, tail, on_gpu); };
        };
        EXPECT_TRUE(same_as_cpu(of(blend, 16), {149, 3})) << tail;
        EXPECT_TRUE(same_as_cpu(of(rotate_tuple, 6), {47, 3})) << tail;
        EXPECT_TRUE(same_as_cpu(of(interleaved, 4), {3, 43})) << tail;
        EXPECT_TRUE(same_as_cpu(of(where_large, 12), {149, 3})) << tail;
    }
}

TEST(MaskedLanesSlow, MoreLanesMakeNoMoreBranches) {
    for (const TailStrategy tail : {TailStrategy::GuardWithIf, TailStrategy::Predicate}) {
        for (const MaskedPipeline build : {blend, rotate_tuple, where_large}) {
            const auto branches = [&](int lanes) {
                return branches_in(compile_kernels(build(lanes, tail, true)).back().variants[0].ir);
            };
            // Neither width is dealt out to other threads, which would copy the code. Both are
            // two more than a multiple of eight, so that their stores are realigned alike.
            EXPECT_EQ(branches(250), branches(10)) << tail;
        }
    }
}

TEST(MaskedLanes, AFullVectorIsAccessedWhole) {
    for (const TailStrategy tail :
         {TailStrategy::GuardWithIf, TailStrategy::Predicate, TailStrategy::PredicateStores}) {
        const KernelVariant variant = compile_kernels(blend(16, tail, true)).at(0).variants[0];
        int whole = 0, masked = 0;
        for (const MemoryAccess &access : variant.accesses) {
            if (access.kind == MemoryAccess::Kind::Store) {
                (access.widths == std::vector{16} ? whole : masked)++;
            }
        }
        EXPECT_GE(whole, masked) << tail;
        EXPECT_GT(masked, 0) << tail;
    }
}

}  // namespace
}  // namespace lanewise::test
