#include "memory/lower_memory.h"

#include "interpreter/ir_nodes.h"
#include "interpreter/kernel_builder.h"
#include "ir/expressions.h"
#include "ir/intrinsics.h"
#include "memory/access_plan.h"
#include "support/pipelines.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

const Target plain_vulkan("x86-64-linux-vulkan"), with_bytes("x86-64-linux-vulkan-vk_int8");
const std::vector<ArgumentFacts> likely_round(3, {{}, {1024, 0}});

/// `body` in a kernel whose argument words are "in_offset", "out_offset" and "stride".
Stmt with_arguments(Stmt body) {
    int word = 0;
    for (const char *name : {"in_offset", "out_offset", "stride"}) {
        body = LetStmt::make(name, make_intrinsic(Intrinsic::Argument, Int(32), {word++}), body);
    }
    return make_kernel(1, 4, 0, {body});
}

Stmt copy(Type element, int lanes, int first = 0, int stride = 1) {
    const Expr from = int_var("in_offset") + thread_id() * (lanes * stride) + first;
    return with_arguments(store("out",
                                Ramp::make(int_var("out_offset") + thread_id() * lanes, 1, lanes),
                                load("in", Ramp::make(from, stride, lanes), element)));
}

Stmt lowered(const Stmt &kernel, const Assumptions &assumptions,
             const Target &target = plain_vulkan) {
    Stmt result = lower_memory(kernel, vulkan_profile(target), likely_round, assumptions);
    verify_memory(result);
    return result;
}

std::vector<VariantPlan> plans_for(const Stmt &kernel,
                                   const std::vector<ArgumentFacts> &words = likely_round) {
    return plan_variants(kernel, vulkan_profile(plain_vulkan), words);
}

Stmt best_variant(const Stmt &kernel) {
    return lowered(kernel, plans_for(kernel).front().assumptions);
}

std::vector<int> load_bits(const Stmt &s) {
    std::vector<int> bits;
    for (const Load *op : nodes_in<Load>(s)) {
        bits.push_back(op->type.bits() * op->type.lanes());
    }
    return bits;
}

TEST(AccessPlan, LoadsTakeTheSmallestChunkOfEachBlock) {
    EXPECT_THAT(plan_loads({17, 1, 15, -1}, 4, 16),
                ElementsAre(Chunk{-4, 4}, Chunk{0, 16}, Chunk{16, 4}));
}

TEST(AccessPlan, StoresCoverNothingElse) {
    EXPECT_THAT(plan_stores({1, 2, 3, 4, 5, 6, 7, 8, 10}, 16),
                ElementsAre(Chunk{1, 1}, Chunk{2, 2}, Chunk{4, 4}, Chunk{8, 1}, Chunk{10, 1}));
}

TEST(Memory, SixteenAlignedBytesAreOneAccessAtEveryType) {
    for (const Type element : {UInt(8), Int(16), Float(32), UInt(64)}) {
        const Stmt fast = best_variant(copy(element, 16 / element.bytes()));
        EXPECT_THAT(load_bits(fast), ElementsAre(128)) << element;
        const std::vector<const Store *> stores = nodes_in<Store>(fast);
        ASSERT_EQ(stores.size(), 1U) << element;
        EXPECT_EQ(stores[0]->value.type().bits() * stores[0]->value.type().lanes(), 128) << element;
    }
}

TEST(Memory, StencilTapsAndStridedLoadsAreAlignedWords) {
    EXPECT_THAT(load_bits(best_variant(copy(UInt(8), 16, 2))), ElementsAre(128, 32));
    EXPECT_THAT(load_bits(best_variant(copy(UInt(8), 16, 1, 3))), ElementsAre(128, 128, 128));
}

TEST(Memory, BytesOfUnknownAlignmentAreShiftedOutOfWords) {
    EXPECT_THAT(load_bits(lowered(copy(UInt(8), 16), {}, with_bytes)),
                ElementsAre(32, 32, 32, 32, 32));
}

TEST(Memory, VariantsAssumeNoMoreThanTheyUse) {
    const auto assumes_nothing = FieldsAre(IsEmpty(), false);
    EXPECT_THAT(plans_for(copy(Float(32), 8)),
                ElementsAre(FieldsAre(ElementsAre(FieldsAre(0, 4, 0), FieldsAre(1, 4, 0)), false),
                            assumes_nothing));
    EXPECT_THAT(plans_for(copy(UInt(8), 16), std::vector<ArgumentFacts>(3, {{16, 0}, {1024, 0}})),
                ElementsAre(assumes_nothing));
    const Stmt scalar = with_arguments(store("out", int_var("out_offset") + thread_id(), 1));
    EXPECT_THAT(plans_for(scalar), ElementsAre(assumes_nothing));
}

TEST(Memory, ALongKernelGetsNoVariantForOneShortVector) {
    const auto variants = [](int steps) {
        Expr value = load("in", Ramp::make(int_var("in_offset") + thread_id() * 2, 1, 2));
        for (int i = 0; i < steps; i++) {
            value = value * 3 + i;
        }
        return plans_for(with_arguments(Evaluate::make(value))).size();
    };
    EXPECT_EQ(variants(10), 2);
    EXPECT_EQ(variants(100), 1);
}

TEST(Memory, AStaleAlignmentIsNotTrusted) {
    const Expr index = Ramp::make(int_var("stride"), 1, 4);
    const Expr claims_alignment =
        Load::make(Int(32, 4), "in", index, {}, {}, const_true(4), {4, 0});
    EXPECT_THAT(load_bits(lowered(with_arguments(Evaluate::make(claims_alignment)), {})),
                ElementsAre(32, 32, 32, 32));
}

TEST(Memory, MaskedLanesAreNotMerged) {
    const Expr index = Ramp::make(0, 1, 4), mask = index < thread_id();
    const Expr predicated = Load::make(Int(32, 4), "in", index, {}, {}, mask, {});
    for (const Expr &value : {predicated, if_then_else(mask, load("in", index), index)}) {
        EXPECT_THAT(load_bits(lowered(with_arguments(Evaluate::make(value)), {})),
                    ElementsAre(32, 32, 32, 32));
    }
}

TEST(Memory, ThreadsThatShareAWordDoNotRace) {
    for (const int lanes : {2, 3, 5, 8}) {
        for (uint32_t offset = 0; offset < 4; offset++) {
            Interpreter machine;
            machine.arguments = {0, offset, 0};
            machine.set_buffer("in", std::vector<uint8_t>(48, 7))
                .set_buffer("out", std::vector<uint8_t>(48, 0xF8));
            machine.run(lowered(copy(UInt(8), lanes), {}));
            std::vector<uint8_t> expected(48, 0xF8);
            std::fill_n(expected.begin() + offset, 4 * lanes, 7);
            EXPECT_EQ(machine.buffer<uint8_t>("out"), expected) << lanes << " lanes at " << offset;
        }
    }
}

TEST(Memory, ASharedArrayGetsTheWidestTypeThatAllItsAccessesAllow) {
    const auto shared_type = [](const Expr &store_index, const Expr &load_index,
                                const Target &target) {
        const Stmt body = Block::make(
            store("s", store_index, cast(UInt(8, store_index.type().lanes()), store_index)),
            Evaluate::make(load("s", load_index, UInt(8))));
        const Stmt kernel = Allocate::make("s", UInt(8), MemoryType::GPUShared, {100}, const_true(),
                                           with_arguments(body));
        const Stmt result = lowered(kernel, {}, target);
        return std::pair(result.as<Allocate>()->type,
                         result.as<Allocate>()->constant_allocation_size());
    };
    const Expr aligned = Ramp::make(thread_id() * 16, 1, 16);
    EXPECT_EQ(shared_type(aligned, aligned + 3, with_bytes), std::pair(UInt(32, 4), 7));
    EXPECT_EQ(shared_type(aligned, thread_id(), with_bytes), std::pair(UInt(32), 25));
    EXPECT_EQ(shared_type(thread_id(), aligned, with_bytes), std::pair(UInt(8), 100));
    EXPECT_EQ(shared_type(thread_id(), aligned, plain_vulkan), std::pair(UInt(32), 25));
}

TEST(Memory, ASharedArrayThatALazyArmReadsLaneByLaneHoldsSingleWords) {
    const Expr index = Ramp::make(thread_id() * 16, 1, 16);
    for (const Type element : {UInt(8), UInt(32), UInt(64)}) {
        const Expr zero = make_zero(element.with_lanes(16));
        const Stmt copy =
            store("s", index, if_then_else(index < 21, load("s", index, element), zero));
        const Stmt kernel = Allocate::make("s", element, MemoryType::GPUShared, {64}, const_true(),
                                           with_arguments(copy));
        EXPECT_EQ(lowered(kernel, {}).as<Allocate>()->type, UInt(std::max(32, element.bits())));
    }
}

}  // namespace
}  // namespace lanewise::test
