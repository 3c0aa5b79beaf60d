#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace lanewise::runtime {

// The runtime builds without SPIRV-Headers, so these are the few numbers that it needs.
namespace spv {
enum : uint32_t {
    OpExtension = 10,
    OpEntryPoint = 15,
    OpExecutionMode = 16,
    OpCapability = 17,
    OpTypeVoid = 19,
    OpTypeBool = 20,
    OpTypeInt = 21,
    OpTypeFloat = 22,
    OpTypeStruct = 30,
    OpTypePointer = 32,
    OpTypeFunction = 33,
    OpConstantTrue = 41,
    OpConstantFalse = 42,
    OpConstant = 43,
    OpConstantComposite = 44,
    OpSpecConstantFalse = 49,
    OpSpecConstant = 50,
    OpSpecConstantComposite = 51,
    OpFunction = 54,
    OpFunctionEnd = 56,
    OpFunctionCall = 57,
    OpVariable = 59,
    OpLoad = 61,
    OpStore = 62,
    OpAccessChain = 65,
    OpDecorate = 71,
    OpMemberDecorate = 72,
    OpIAdd = 128,
    OpINotEqual = 171,
    OpULessThan = 176,
    OpPhi = 245,
    OpLoopMerge = 246,
    OpSelectionMerge = 247,
    OpLabel = 248,
    OpBranch = 249,
    OpBranchConditional = 250,
    OpReturn = 253,
};
enum : uint32_t { SpecId = 1, Block = 2, Binding = 33, DescriptorSet = 34, Offset = 35 };
}  // namespace spv

/// A module in a form that is easy to edit, for what only the runtime knows of a device.
class SpirvModule {
public:
    using Instruction = std::vector<uint32_t>;  // the opcode, then the operands

    /// `words` has at least a header.
    explicit SpirvModule(const std::vector<uint32_t> &words);

    std::vector<uint32_t> words() const;

    uint32_t fresh_id();

    /// The first instruction with this opcode, or the end.
    std::vector<Instruction>::iterator find(uint32_t opcode);

    std::vector<Instruction> instructions;

private:
    std::vector<uint32_t> header_;
};

bool has_loop(const std::vector<uint32_t> &spirv);

/// Turns the specialization constants into plain ones. `values` has them by SpecId. A flag is
/// set by any value but zero.
///
/// Vulkan could do this itself. But before version 1.3, MoltenVK gives a shared array whose length
/// is a specialization constant the default length.
void specialize(SpirvModule &module, const std::map<uint32_t, uint32_t> &values);

}  // namespace lanewise::runtime
