#include "control/strengthen_barriers.h"
#include "ir/constant_lanes.h"
#include "ir/expressions.h"
#include "ir/nodes.h"
#include "spirv/expand_ramps.h"
#include "spirv/verify_printable.h"
#include "support/pipelines.h"
#include "support/spirv_text.h"
#include "workarounds/hide_int64_factors.h"
#include "workarounds/hide_negations.h"
#include "workarounds/subtract_negative_multiples.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::HasSubstr;

Expr variable(const std::string &name, Type type = Int(32)) {
    return Variable::make(type, name);
}

Expr load(Type type, const std::string &name, const Expr &index) {
    return Load::make(type, name, index, Buffer<>(), Parameter(), const_true(type.lanes()), {});
}

Stmt barrier(int mask) {
    return Evaluate::make(Call::make(Int(32), Call::gpu_thread_barrier, {mask}, Call::Intrinsic));
}

Expr rewritten(Stmt (*pass)(const Stmt &), const Expr &e) {
    const Stmt result = pass(Evaluate::make(e));
    verify_no_negative_multiples(result);
    verify_printable(result);
    return result.as<Evaluate>()->value;
}

#define EXPECT_SAME_IR(actual, expected) EXPECT_TRUE(equal(actual, expected)) << (actual)

TEST(SubtractNegativeMultiples, TurnsSumsIntoDifferences) {
    const Expr a = variable("a");
    const Expr x = variable("x");
    EXPECT_SAME_IR(rewritten(subtract_negative_multiples, a + x * -3), a - x * 3);
    EXPECT_SAME_IR(rewritten(subtract_negative_multiples, -3 * x + a), a - x * 3);
    EXPECT_SAME_IR(rewritten(subtract_negative_multiples, a + x * -1), a - x);
    EXPECT_SAME_IR(rewritten(subtract_negative_multiples, a + x * ((a & 0) * 2 + -3)), a - x * 3);
}

TEST(SubtractNegativeMultiples, KeepsTheValueOfEveryLane) {
    const ConstantLanes x = {7, -9, 0x7fffffff, 12345};
    const int64_t lowest = std::numeric_limits<int32_t>::min();
    for (const Type type : {Int(32, 4), UInt(32, 4), Int(64, 4)}) {
        for (const ConstantLanes &factor : {ConstantLanes{-5, -5, -5, -5},
                                            {3, -2, 0, -1},
                                            {lowest, 1, -1, lowest},
                                            ConstantLanes(4, lowest)}) {
            // Through a let, as the legalizer leaves constant vectors.
            const Expr product = variable("x", type) * variable("factor", type);
            const Expr original = Let::make("factor", make_constant(type, factor), product);
            const Expr result = rewritten(subtract_negative_multiples, original);

            ConstantScope scope;
            scope.push("x", x);
            scope.push("factor", factor);
            EXPECT_EQ(constant_lanes(result.as<Let>()->body, scope),
                      constant_lanes(product, scope));
            EXPECT_TRUE(constant_lanes(product, scope).has_value());
        }
    }
}

/// `e` after the pass, in a kernel that only reads "in" and writes "out". The zero is "z".
Expr with_negations_hidden(const Expr &e) {
    const Stmt store =
        Store::make("out", e, make_zero(e.type()), Parameter(), const_true(e.type().lanes()), {});
    Stmt body = hide_negations(For::make("f.s0.x.block_id_x", 0, 1, ForType::GPUBlock,
                                         Partition::Never, DeviceAPI::Vulkan, store))
                    .as<For>()
                    ->body;
    if (const auto *zero = body.as<LetStmt>()) {
        EXPECT_TRUE(zero->value.as<Min>()) << zero->value;
        body = substitute(zero->name, variable("z"), zero->body);
    }
    return body.as<Store>()->value;
}

TEST(HideNegations, SeparatesWhatMayFuseAroundANegation) {
    const Expr x = variable("x"), y = variable("y"), z = variable("z"), t = variable("t");
    for (const Expr &e :
         {0 - x, x - y, x * y, ~x + 1, ((0 - x) << 16) >> 16, cast<int>(0 - cast<uint32_t>(x))}) {
        EXPECT_SAME_IR(with_negations_hidden(max(max(y, e), x)), max(max(y, e) + z, x));
        EXPECT_SAME_IR(with_negations_hidden(min(e, min(x, y))), min(e, min(x, y) + z));
        EXPECT_SAME_IR(with_negations_hidden(min(select(e < y, e, y), x)),
                       min(select(e < y, e, y) + z, x));
        EXPECT_SAME_IR(with_negations_hidden(Let::make("t", min(e, x), min(t + y, y))),
                       Let::make("t", min(e, x), min(t + y + z, y)));
    }
    for (const Expr &e : {0 - min(x, y), load(Int(32), "out", x)}) {
        EXPECT_SAME_IR(with_negations_hidden(max(e, y)), max(e + z, y));
    }
    const Expr v = variable("v", Int(32, 4));
    EXPECT_SAME_IR(with_negations_hidden(max(max(v, 0 - v), 1)), max(max(v, 0 - v) + z, 1));
}

TEST(HideNegations, TouchesOneBranchOfASelectAndBothOperandsOfAMaximum) {
    const Expr x = variable("x"), y = variable("y"), z = variable("z");
    const Expr a = max(x, 0 - x), b = max(y, 0 - y);
    EXPECT_SAME_IR(with_negations_hidden(select(a < b, b, a)), select(a < b, b + z, a));
    EXPECT_SAME_IR(with_negations_hidden(max(a, b)), max(a + z, b + z));
}

TEST(HideNegations, LeavesTheRestAlone) {
    const Expr x = variable("x"), y = variable("y"), t = variable("t");
    const Expr bits = cast<uint32_t>(x), inner = max(x, 0 - y);
    for (const Expr &e :
         {inner, clamp(x - y, 0, y), min(min(x * 3 - 1, y), t), max(max(bits, 0 - bits), 1),
          max(max(cast<int>(0 - cast<float>(x)), y), t), max(load(Int(32), "in", inner), y),
          Let::make("t", inner, Let::make("t", y, max(t, x)))}) {
        EXPECT_SAME_IR(with_negations_hidden(e), e);
    }
}

TEST(HideInt64Factors, TouchesOnlyTwoToThe31) {
    const Expr wide = variable("x", Int(64)), word = variable("y");
    const auto is_changed = [](const Expr &e) {
        const Stmt kernel =
            make_loop("f.block_id_x", 1, Evaluate::make(e), ForType::GPUBlock, DeviceAPI::Vulkan);
        return !equal(hide_int64_factors(kernel), kernel);
    };
    const Expr factor = Expr(int64_t{1} << 31);
    for (const Expr &e : {wide << 31, wide * factor, factor * wide,
                          Broadcast::make(wide, 2) * make_constant(Int(64, 2), {3, 1LL << 31})}) {
        EXPECT_TRUE(is_changed(e)) << e;
    }
    for (const Expr &e : {wide << 30, wide << 32, wide >> 31, wide * 31, word << 31}) {
        EXPECT_FALSE(is_changed(e)) << e;
    }
}

TEST(ExpandRamps, SubtractsANegativeStrideAndKeepsAddresses) {
    const Expr x = variable("x");
    EXPECT_SAME_IR(rewritten(expand_ramps, Ramp::make(x, -2, 3)),
                   Broadcast::make(x, 3) - concat({0, 2, 4}));
    const Expr dense = load(Int(32, 4), "in", Ramp::make(x * 4, 1, 4));
    EXPECT_SAME_IR(rewritten(expand_ramps, dense), dense);
}

TEST(StrengthenBarriers, FencesWhatThreadsCanShare) {
    const auto copy = [](const std::string &from, const std::string &to, int mask, bool shared) {
        const Stmt body =
            Block::make(Store::make(to, load(Int(32), from, 0), 1, Parameter(), const_true(), {}),
                        barrier(mask));
        return shared
                   ? Allocate::make("tile", Int(32), MemoryType::GPUShared, {2}, const_true(), body)
                   : body;
    };
    EXPECT_SAME_IR(strengthen_barriers(copy("a", "b", 0, false)), copy("a", "b", 0, false));
    EXPECT_SAME_IR(strengthen_barriers(copy("a", "a", 0, false)), copy("a", "a", 1, false));
    EXPECT_SAME_IR(strengthen_barriers(copy("tile", "tile", 0, true)),
                   copy("tile", "tile", 2, true));
    EXPECT_SAME_IR(strengthen_barriers(copy("a", "tile", 1, true)), copy("a", "tile", 3, true));
    EXPECT_THAT(error_of<InternalError>([&] { verify_printable(copy("a", "a", 2, false)); }),
                HasSubstr("too few fences"));
}

TEST(VerifyPrintable, RejectsWhatTheEmitterCannotPrint) {
    const Expr x = variable("x");
    const Expr v = variable("v", Int(32, 4));
    const std::pair<Expr, const char *> faults[] = {
        {Ramp::make(x, 1, 4), "no address"},

        {Call::make(v.type(), Call::bitwise_and, {v, x}, Call::PureIntrinsic), "mixed widths"},
        {Broadcast::make(x, 5), "more than four"},
        {x / 3, "Euclidean"},
        {load(Int(32, 4), "in", v), "dense"},
        {load(Bool(), "in", x), "bool"},
    };
    for (const auto &fault : faults) {
        EXPECT_THAT(error_of<InternalError>([&] { verify_printable(Evaluate::make(fault.first)); }),
                    HasSubstr(fault.second));
    }
}

// The rest holds finished SPIR-V to the forms that are known to be safe on every driver.

bool has_top_bit(const SpirvText &text, const std::string &id) {
    const SpirvText::Instruction &value = text.definition(id);
    if (value.opcode == "OpConstantComposite") {
        return std::any_of(value.operands.begin() + 1, value.operands.end(),
                           [&](const std::string &lane) { return has_top_bit(text, lane); });
    }
    return value.opcode == "OpConstant" && (std::stoull(value.operands[1]) >>
                                            (ends_with(value.operands[0], "long") ? 63 : 31)) != 0;
}

/// Empty unless `id` is the result of the extended instruction `operation`.
std::vector<std::string> operands_of(const SpirvText &text, const std::string &id,
                                     const std::string &operation) {
    const SpirvText::Instruction &value = text.definition(id);
    if (value.opcode != "OpExtInst" || value.operands[2] != operation) {
        return {};
    }
    return {value.operands[3], value.operands[4]};
}

bool subtracts_an_unknown(const SpirvText &text, const std::string &id) {
    const SpirvText::Instruction &value = text.definition(id);
    return value.opcode == "OpISub" &&
           !starts_with(text.definition(value.operands[2]).opcode, "OpConstant");
}

void expect_no_nested_negation(const SpirvText &text, const std::string &operation) {
    for (const auto &call : text.all("OpExtInst")) {
        for (const std::string &outer : operands_of(text, call.result, operation)) {
            for (const std::string &inner : operands_of(text, outer, operation)) {
                EXPECT_FALSE(subtracts_an_unknown(text, inner)) << text.text();
            }
        }
    }
}

void expect_safe_forms(const SpirvText &text) {
    for (const char *opcode : {"OpVectorExtractDynamic", "OpVectorInsertDynamic",
                               "OpSpecConstantOp", "OpUnreachable", "OpSRem", "OpSMod", "SAbs"}) {
        EXPECT_EQ(text.count(opcode), 0) << opcode;
    }
    for (const char *opcode :
         {"OpSLessThan", "OpSLessThanEqual", "OpSGreaterThan", "OpSGreaterThanEqual"}) {
        for (const auto &comparison : text.all(opcode)) {
            EXPECT_THAT(text.definition(comparison.operands[1]).operands[0],
                        testing::Not(testing::EndsWith("long")));
        }
    }
    for (const auto &chain : text.all("OpAccessChain")) {
        // A buffer takes a member and an element, an array only an element. One more is a
        // component.
        const std::string storage = text.definition(chain.operands[0]).operands[0];
        EXPECT_EQ(chain.operands.size(), storage == "Workgroup" || storage == "Function" ? 3 : 4);
        if (storage == "PushConstant") {
            EXPECT_EQ(text.definition(chain.operands[0]).operands[1], "%int");
        }
    }
    for (const auto &product : text.all("OpIMul")) {
        EXPECT_FALSE(has_top_bit(text, product.operands[1]) ||
                     has_top_bit(text, product.operands[2]))
            << text.text();
    }
    expect_no_nested_negation(text, "SMin");
    expect_no_nested_negation(text, "SMax");
    for (const auto &bitcast : text.all("OpBitcast")) {
        EXPECT_NE(bitcast.operands[0], text.definition(bitcast.operands[1]).operands[0]);
    }
}

void expect_safe_and_right(const PipelineBuilder &build, const std::vector<int> &extents,
                           void (*expect_forms)(const SpirvText &) = expect_safe_forms) {
    const std::vector<CompiledKernel> kernels = compile_kernels(build(true), device_target());
    ASSERT_EQ(kernels.size(), 1);
    for (const KernelVariant &variant : kernels[0].variants) {
        expect_forms(SpirvText(variant.spirv));
    }
    EXPECT_TRUE(same_as_cpu(build, extents));
}

TEST(VulkanSafeForms, RowSwapOfASmallImage) {
    const auto build = [](bool on_gpu) {
        const Var x, y, xi, yi;
        Func f;
        f(x, y) = noise(Float(32), {3, 2})(x, 1 - y);
        f.bound(x, 0, 3).bound(y, 0, 2);
        return on_gpu ? f.gpu_tile(x, y, xi, yi, 3, 2) : f;
    };
    expect_safe_and_right(build, {3, 2});
}

TEST(VulkanSafeForms, PermutationWhoseAxisIsAnArgument) {
    for (int chosen = 0; chosen < 3; chosen += 2) {
        const auto build = [&](bool on_gpu) {
            const Param<int> axis("axis", chosen);
            const Var c, x, xi;
            Func shape, f;
            shape(c, x) = noise(Int(32), {4, 16})(c, x);
            f(c, x) = shape(select(c == 3, clamp(axis, 0, 3), c == axis, 3, c), x);
            f.bound(c, 0, 4);
            if (on_gpu) {
                f.vectorize(c).gpu_tile(x, xi, 8);
                shape.compute_at(f, xi).bound(c, 0, 4).vectorize(c);
            }
            return f;
        };
        expect_safe_and_right(build, {4, 16});
    }
}

TEST(VulkanSafeForms, NegationsInsideNestedMinimaAndMaxima) {
    const Buffer<> bytes = noise(Int(8), {64, 5}, 1), words = noise(Int(32), {64, 5}, 2);
    const auto build = [&](bool on_gpu) {
        const Param<int> p("p", 9);
        const Var x("x"), y("y");
        const Expr a = words(x, y) >> 26, b = words(x, y + 1) >> 26, c = words(x, y + 2) >> 26;
        const Expr v = select(a > 0, cast<int>(bytes(x, y)), x);
        const RDom r(-1, 3);
        const Expr tap = words(x, y + r + 1) >> 26;
        Expr digest = cast<uint32_t>(0);
        for (const Expr &form : {max(b, cast<int>(abs(v))), max(cast<int>(abs(a)), b),
                                 max(abs(b), abs(c)), max(max(a, -b), c), min(min(-p, a), 0),
                                 min(min(5 - x, b), c), max(select(c > 0, c, -c), a),
                                 max(max(bytes(x, y), -bytes(x, y + 1)), bytes(x, y + 2)),
                                 maximum(r * tap), minimum(r - tap)}) {
            digest = digest * 257 + cast<uint32_t>(form);
        }
        Func f("f");
        f(x, y) = digest;
        if (on_gpu) {
            schedule_rows(f, x, y, 2, TailStrategy::RoundUp);
        }
        return f;
    };
    expect_safe_and_right(build, {64, 3});
}

TEST(VulkanSafeForms, ReversalsRemaindersSignChangesAndNarrowArguments) {
    const auto build = [](bool on_gpu) {
        const Param<int8_t> gain("gain", -3);
        const Param<uint16_t> bias("bias", 40000);
        const Buffer<> in = noise(Int(32), {100, 3});
        const Var x, y;
        const Expr a = in(99 - 2 * x, 2 - y);
        Func f;
        f(x, y) = {a % (gain - 4), mod_round_to_zero(a, 7),
                   reinterpret<uint32_t>(a) * Expr(0x9e3779b1U), x * -5 + bias};
        if (on_gpu) {
            schedule_rows(f, x, y, 7);
        }
        return f;
    };
    expect_safe_and_right(build, {50, 3});
}

TEST(VulkanSafeFormsWideTypes, Int64IsComparedAsUnsigned) {
    const auto build = [](bool on_gpu) {
        const Var x("x"), y("y");
        const Expr wide = cast<int64_t>(noise(Int(32), {64, 2})(x, y)) * 3;
        Func f("f");
        f(x, y) = {wide < 5, wide >= noise(Int(64), {64, 2})(x, y)};
        if (on_gpu) {
            schedule_rows(f, x, y, 4, TailStrategy::ShiftInwards);
        }
        return f;
    };
    expect_safe_and_right(build, {64, 2});
}

TEST(VulkanSafeFormsWideTypes, Float64IsRoundedWithoutRoundEvenOrTrunc) {
    const Buffer<> in = noise(Int(32), {64, 3});
    const auto build = [&](bool on_gpu) {
        const Var x, y;
        const Expr a = cast<double>(in(x, y)) * 0.25F;
        Func f;
        f(x, y) = {round(a), trunc(a), cast<int>(exp(a - floor(a)))};
        if (on_gpu) {
            schedule_rows(f, x, y, 8, TailStrategy::RoundUp);
        }
        return f;
    };
    expect_safe_and_right(build, {64, 3}, [](const SpirvText &text) {
        EXPECT_GT(text.count("Floor"), 0);
        EXPECT_EQ(text.count("RoundEven"), 0);
        EXPECT_EQ(text.count("Trunc"), 0);
    });
}

}  // namespace
}  // namespace lanewise::test
