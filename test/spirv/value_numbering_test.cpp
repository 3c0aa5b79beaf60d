#include "interpreter/kernel_builder.h"
#include "ir/forms.h"
#include "ir/nodes.h"
#include "spirv/emit_spirv.h"
#include "spirv/validate.h"
#include "support/pipelines.h"
#include "support/spirv_text.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

Expr cell(const std::string &buffer, const Expr &index) {
    return make_load(buffer, Int(32), index);
}

Stmt set_cell(const std::string &buffer, const Expr &index, const Expr &value) {
    return make_store(buffer, value, index);
}

SpirvText numbered(const std::vector<Stmt> &body, MemoryType memory = MemoryType::Register) {
    const Stmt kernel =
        make_kernel(1, 4, 0, {make_array("a", Int(32), memory, 8, Block::make(body))});
    const std::vector<uint32_t> spirv =
        emit_spirv(kernel, {{"in", "out"}, 0}, vulkan_profile()).spirv;
    validate_spirv(spirv, vulkan_profile());
    return SpirvText(spirv);
}

/// Loads of int32, which leaves out those of the thread's ids.
int loads_in(const SpirvText &module) {
    const std::vector<SpirvText::Instruction> loads = module.all("OpLoad");
    return static_cast<int>(std::count_if(loads.begin(), loads.end(), [](const auto &instruction) {
        return instruction.operands[0] == "%int";
    }));
}

TEST(ValueNumbering, AValueIsPrintedOnceWhereItDominatesItsUses) {
    const Stmt use = set_cell("out", 0, cell("in", thread_id()) * 3);
    const Stmt branch = IfThenElse::make(thread_id() < 2, use);
    EXPECT_EQ(numbered({use, use, branch}).count("OpIMul"), 1);
    EXPECT_EQ(loads_in(numbered({use, use, branch})), 1);
    EXPECT_EQ(numbered({branch, make_loop("i", 3, use), use}).count("OpIMul"), 3);
}

TEST(ValueNumbering, ABufferThatIsWrittenIsLoadedAgain) {
    const Stmt increment = set_cell("out", 0, cell("out", 0) + 1);
    EXPECT_EQ(loads_in(numbered({increment, increment})), 2);
}

TEST(ValueNumbering, APrivateArrayWithConstantIndicesVanishes) {
    const SpirvText module = numbered({set_cell("a", 0, thread_id()), set_cell("a", 1, 7),
                                       set_cell("out", 0, cell("a", 0) + cell("a", 1))});
    EXPECT_EQ(module.count("Function"), 0);
    EXPECT_EQ(module.count("OpStore"), 1);
}

TEST(ValueNumbering, WhatMayHaveChangedIsLoadedAgain) {
    const Stmt write = set_cell("a", 0, 1), read = set_cell("out", 0, cell("a", 0));
    EXPECT_EQ(loads_in(numbered({write, set_cell("a", thread_id(), 2), read})), 1);
    EXPECT_EQ(loads_in(numbered({set_cell("a", thread_id(), 2), write,
                                 set_cell("out", 0, cell("a", thread_id()))})),
              1);
    EXPECT_EQ(
        loads_in(numbered({write, IfThenElse::make(thread_id() < 2, set_cell("a", 0, 2)), read})),
        1);
    EXPECT_EQ(
        loads_in(numbered({write, make_loop("i", 3, Block::make(read, set_cell("a", 0, 2)))})), 1);
    EXPECT_EQ(loads_in(numbered({read, Barrier().make(), read}, MemoryType::GPUShared)), 2);
}

TEST(ValueNumbering, ALaneIsTakenFromWhereItWasComputed) {
    const Expr pair = Shuffle::make_concat({thread_id(), thread_id() * 3});
    const Expr swapped = Shuffle::make({pair}, {1, 0});
    const SpirvText module = numbered({set_cell("out", 0, Shuffle::make({swapped}, {1}))});
    EXPECT_EQ(module.count("OpCompositeConstruct") + module.count("OpVectorShuffle") +
                  module.count("OpIMul"),
              0);
}

}  // namespace
}  // namespace lanewise::test
