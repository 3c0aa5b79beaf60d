#include "spirv/emit_spirv.h"

#include "ir/expressions.h"
#include "ir/intrinsics.h"
#include "spirv/validate.h"
#include "support/pipelines.h"
#include "support/spirv_text.h"
#include "table/kernel_table.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

Expr thread() {
    return Variable::make(Int(32), "f.s0.x" + gpu_thread_name(0));
}

Expr load(Type type, const std::string &name, const Expr &index = thread()) {
    return Load::make(type, name, index, Buffer<>(), Parameter(), const_true(type.lanes()), {});
}

Stmt store(const std::string &name, const Expr &value, const Expr &index = thread()) {
    return Store::make(name, value, index, Parameter(), const_true(value.type().lanes()), {});
}

Stmt leave() {
    return Evaluate::make(make_intrinsic(Intrinsic::Return, Int(32), {}));
}

Stmt barrier(int mask) {
    return Evaluate::make(Call::make(Int(32), Call::gpu_thread_barrier, {mask}, Call::Intrinsic));
}

Stmt serial(const Expr &extent, const Stmt &body) {
    return For::make("i", 0, extent, ForType::Serial, Partition::Never, DeviceAPI::None, body);
}

/// The validated shader of a kernel in which each thread runs `body` on the buffers "in" and "out".
Shader shader_of(const Stmt &body, const Target &target = all_types_target(),
                 const Expr &threads = 8) {
    Stmt kernel = For::make("f.s0.x" + gpu_thread_name(0), 0, threads, ForType::GPUThread,
                            Partition::Never, DeviceAPI::Vulkan, body);
    kernel = For::make("f.s0.x" + gpu_block_name(0), 0, 1, ForType::GPUBlock, Partition::Never,
                       DeviceAPI::Vulkan, kernel);
    Shader shader = emit_spirv(kernel, {{"in", "out"}, 5}, vulkan_profile(target));
    validate_spirv(shader.spirv, vulkan_profile(target));
    return shader;
}

SpirvText text_of(const Stmt &body) {
    return SpirvText(shader_of(body).spirv);
}

TEST(EmitSpirv, IsVersion13WhateverTheTarget) {
    EXPECT_EQ(shader_of(store("out", 1)).spirv[1], 0x00010300);
}

TEST(EmitSpirv, NarrowDataInTransitNeedsOnlyStorageCapabilities) {
    const Expr sum = cast<uint32_t>(load(UInt(8), "in")) + make_one(UInt(32));
    const Shader shader = shader_of(store("out", Cast::make(Int(16), sum)));
    EXPECT_THAT(
        SpirvText(shader.spirv).capabilities(),
        UnorderedElementsAre("Shader", "StorageBuffer8BitAccess", "StorageBuffer16BitAccess"));
    EXPECT_EQ(shader.features, table::Storage8 | table::Storage16);
}

TEST(EmitSpirv, NarrowArithmeticNeedsItsOwnCapability) {
    const Expr byte = load(UInt(8), "in");
    EXPECT_EQ(shader_of(store("out", byte + byte)).features, table::Storage8 | table::Int8);
    const Expr through_short = Cast::make(Int(32), Cast::make(Int(16), thread()));
    EXPECT_EQ(shader_of(store("out", through_short)).features, table::Int16);
}

TEST(EmitSpirv, NamesTheFuncAndTheFlagThatATypeNeeds) {
    const std::pair<Type, const char *> flags[] = {{UInt(8), "vk_int8"},
                                                   {Int(16), "vk_int16"},
                                                   {Int(64), "vk_int64"},
                                                   {Float(16), "vk_float16"},
                                                   {Float(64), "vk_float64"}};
    for (const auto &[type, flag] : flags) {
        const Stmt body = ProducerConsumer::make_produce("inner", store("out", load(type, "in")));
        EXPECT_THAT(error_of([&] { shader_of(body, core_target()); }),
                    AllOf(HasSubstr("\"inner\""), HasSubstr(flag)));
    }
}

TEST(EmitSpirv, SignedOperationsHaveSignedTypes) {
    const std::string text =
        disassemble_spirv(shader_of(store("out", Min::make(load(Int(32), "in"), -1))).spirv);
    EXPECT_THAT(text, testing::ContainsRegex("OpExtInst %int %[0-9]+ SMin %[0-9]+ %int_n1"));
}

TEST(EmitSpirv, AVectorAccessIndexesTheVectorView) {
    const Expr index = Ramp::make(thread() * 4, 1, 4);
    const SpirvText text = text_of(store("out", load(Float(32, 4), "in", index), index));
    EXPECT_EQ(text.count("OpIMul") + text.count("OpShiftRightArithmetic"), 0);
    EXPECT_THAT(text.text(), HasSubstr("ArrayStride 16"));
    EXPECT_EQ(text.count("NonWritable"), 1);
    EXPECT_EQ(text.count("Aliased"), 0);
}

TEST(EmitSpirv, OnlyTheViewsOfAWrittenBufferAreAliased) {
    const Expr pair = Ramp::make(thread() * 2, 1, 2);
    const SpirvText text = text_of(Block::make(store("out", load(Int(32, 2), "in", pair), pair),
                                               store("out", load(Int(32), "in"))));
    EXPECT_EQ(text.count("Binding"), 4);
    EXPECT_EQ(text.count("Aliased"), 2);
}

TEST(EmitSpirv, ABufferThatPassesDataAcrossABarrierIsCoherent) {
    const Stmt write = store("out", load(Int(32), "in"));
    const Stmt read = store("out", load(Int(32), "out", 0), thread() + 8);
    EXPECT_EQ(text_of(Block::make(write, read)).count("Coherent"), 0);

    const SpirvText text = text_of(Block::make({write, barrier(3), read}));
    EXPECT_EQ(text.count("Coherent"), 1);
    // AcquireRelease | UniformMemory | WorkgroupMemory
    EXPECT_THAT(text.all("OpControlBarrier").at(0).operands,
                ElementsAre("%uint_2", "%uint_2", "%uint_328"));
}

TEST(EmitSpirv, OnlyRunTimeSizesAreSpecializationConstants) {
    const auto with_array = [](const Expr &size) {
        return Allocate::make("tile", Float(32, 4), MemoryType::GPUShared, {size}, const_true(),
                              store("out", 0));
    };
    const Shader fixed = shader_of(with_array(10));
    EXPECT_TRUE(fixed.specializations.empty());
    EXPECT_THAT(SpirvText(fixed.spirv).text(), HasSubstr("LocalSize 8 1 1"));
    EXPECT_TRUE(is_const(simplify(fixed.shared_bytes), 160));

    const Expr n = Variable::make(Int(32), "n");
    const Shader open = shader_of(with_array(n + 2), all_types_target(), n);
    ASSERT_EQ(open.specializations.size(), 2);
    EXPECT_TRUE(is_const(simplify(substitute("n", 5, open.specializations[0])), 5));
    EXPECT_TRUE(is_const(simplify(substitute("n", 5, open.specializations[1])), 7));
    EXPECT_EQ(SpirvText(open.spirv).count("WorkgroupSize"), 1);
}

TEST(EmitSpirv, ReturnsLeaveValidControlFlowAndNoUnreachable) {
    const Stmt work = store("out", 1);
    const Expr odd = (thread() & 1) == 1;
    const Stmt both_arms = IfThenElse::make(odd, leave(), Block::make(work, leave()));
    for (const Stmt &body :
         {leave(), IfThenElse::make(odd, leave()), both_arms, serial(thread(), leave()),
          serial(thread(), both_arms), serial(thread(), IfThenElse::make(odd, work, leave())),
          IfThenElse::make(thread() < 3, both_arms, work)}) {
        const SpirvText text = text_of(Block::make(body, work));
        EXPECT_EQ(text.count("OpUnreachable"), 0) << body;
    }
    EXPECT_EQ(text_of(Block::make(leave(), work)).count("OpStore"), 0);
    EXPECT_EQ(text_of(Block::make(IfThenElse::make(odd, leave()), work)).count("OpReturn"), 2);
}

TEST(EmitSpirv, ALazyChoiceLoadsInsideItsBranch) {
    const Expr choice = Call::make(Float(32), Call::if_then_else,
                                   {thread() < 3, load(Float(32), "in")}, Call::PureIntrinsic);
    const std::string text = text_of(store("out", choice)).text();
    EXPECT_LT(text.find("OpBranchConditional"), text.find("OpLoad %float"));
    EXPECT_LT(text.find("OpLoad %float"), text.find("OpPhi"));
}

TEST(EmitSpirv, FloatsKeepTheirStrictMeaning) {
    const Expr a = load(Float(32), "in");
    const Expr product = Call::make(Float(32), Call::strict_mul, {a, a}, Call::PureIntrinsic);
    const SpirvText text = text_of(store("out", select(product != a + a, 1, 0)));
    EXPECT_EQ(text.count("NoContraction"), 1);
    EXPECT_EQ(text.count("OpFUnordNotEqual"), 1);
}

TEST(EmitSpirv, WideAtomicsNameTheirDeviceFeature) {
    const auto add_to = [](const std::string &name) {
        return Evaluate::make(
            make_intrinsic(Intrinsic::AtomicAdd, Int(64), {name, 0, make_one(Int(64))}));
    };
    EXPECT_EQ(shader_of(add_to("out")).features, table::Int64 | table::BufferAtomics64);
    const Stmt shared =
        Allocate::make("sum", Int(64), MemoryType::GPUShared, {1}, const_true(), add_to("sum"));
    EXPECT_EQ(shader_of(shared).features, table::Int64 | table::SharedAtomics64);
}

TEST(EmitSpirv, WalksLongChainsWithoutRecursion) {
    constexpr int links = 10000;
    const Expr x = Variable::make(Int(32), "x");
    // Every suffix is kept, so that freeing the chain does not recurse either.
    std::vector<Stmt> chain{store("out", x)};
    for (int i = 0; i < links; i++) {
        chain.push_back(LetStmt::make("x", i + 1 < links ? x + 1 : thread(), chain.back()));
    }
    EXPECT_EQ(text_of(chain.back()).count("OpIAdd"), links - 1);
    while (!chain.empty()) {
        chain.pop_back();
    }
}

TEST(EmitSpirv, StopsAtAnUnknownNodeAndShowsIt) {
    const Expr unknown = Call::make(Int(32), "mystery", {thread()}, Call::PureExtern);
    EXPECT_THAT(error_of<InternalError>([&] { shader_of(store("out", unknown)); }),
                HasSubstr("mystery("));
    const Expr remainder = mod_round_to_zero(thread(), 3);
    EXPECT_THAT(error_of<InternalError>([&] { shader_of(store("out", remainder)); }),
                HasSubstr("mod_round_to_zero("));
}

TEST(ValidateSpirv, RejectsABrokenModule) {
    std::vector<uint32_t> spirv = shader_of(store("out", 1)).spirv;
    spirv.pop_back();
    EXPECT_THAT(
        error_of<InternalError>([&] { validate_spirv(spirv, vulkan_profile(core_target())); }),
        HasSubstr("invalid SPIR-V"));
}

}  // namespace
}  // namespace lanewise::test
