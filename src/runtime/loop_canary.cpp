#include "runtime/loop_canary.h"

#include <algorithm>
#include <initializer_list>

namespace lanewise::runtime {
namespace {

constexpr uint32_t storage_buffer_class = 12;

class CanaryAdder {
public:
    explicit CanaryAdder(SpirvModule &module) : module_(module), code_(module.instructions) {}

    void add(uint32_t binding) {
        const uint32_t main = (*module_.find(spv::OpEntryPoint))[2];
        const uint32_t entry = fresh_id();
        for (Instruction &instruction : code_) {
            if (instruction[0] == spv::OpEntryPoint) {
                instruction[2] = entry;
            } else if (instruction[0] == spv::OpExecutionMode) {
                instruction[1] = entry;
            }
        }
        add_entry_point(entry, main, declare_canary(binding));
    }

private:
    using Instruction = SpirvModule::Instruction;

    uint32_t fresh_id() { return module_.fresh_id(); }

    uint32_t declare_type(uint32_t opcode, Instruction operands) {
        const uint32_t id = fresh_id();
        operands.insert(operands.begin(), {opcode, id});
        code_.insert(module_.find(spv::OpFunction), operands);
        return id;
    }

    /// A module may declare such a type only once.
    uint32_t simple_type(uint32_t opcode, const Instruction &operands) {
        for (const Instruction &known : code_) {
            if (known[0] == opcode &&
                std::equal(known.begin() + 2, known.end(), operands.begin(), operands.end())) {
                return known[1];
            }
        }
        return declare_type(opcode, operands);
    }

    uint32_t word_type() { return simple_type(spv::OpTypeInt, {32, 0}); }

    uint32_t declare_value(uint32_t opcode, uint32_t type, uint32_t operand) {
        const uint32_t id = fresh_id();
        code_.insert(module_.find(spv::OpFunction), {opcode, type, id, operand});
        return id;
    }

    uint32_t declare_canary(uint32_t binding) {
        const uint32_t block = declare_type(spv::OpTypeStruct, {word_type(), word_type()});
        const uint32_t pointer = declare_type(spv::OpTypePointer, {storage_buffer_class, block});
        const uint32_t canary = declare_value(spv::OpVariable, pointer, storage_buffer_class);
        const auto first_type =
            std::find_if(code_.begin(), code_.end(), [](const Instruction &instruction) {
                return instruction[0] >= spv::OpTypeVoid && instruction[0] <= spv::OpTypeFunction;
            });
        code_.insert(first_type, std::initializer_list<Instruction>{
                                     {spv::OpDecorate, block, spv::Block},
                                     {spv::OpMemberDecorate, block, 0, spv::Offset, 0},
                                     {spv::OpMemberDecorate, block, 1, spv::Offset, 4},
                                     {spv::OpDecorate, canary, spv::DescriptorSet, 0},
                                     {spv::OpDecorate, canary, spv::Binding, binding}});
        return canary;
    }

    void add_entry_point(uint32_t entry, uint32_t main, uint32_t canary) {
        const uint32_t nothing = simple_type(spv::OpTypeVoid, {});
        const uint32_t signature = simple_type(spv::OpTypeFunction, {nothing});
        const uint32_t truth = simple_type(spv::OpTypeBool, {});
        const uint32_t word = word_type();
        const uint32_t pointer = declare_type(spv::OpTypePointer, {storage_buffer_class, word});
        const uint32_t zero = declare_value(spv::OpConstant, word, 0);
        const uint32_t one = declare_value(spv::OpConstant, word, 1);

        const uint32_t start = fresh_id(), loop = fresh_id(), after = fresh_id(),
                       report = fresh_id(), end = fresh_id();
        const uint32_t died_at = fresh_id(), turns_at = fresh_id(), turns = fresh_id();
        const uint32_t turn = fresh_id(), next = fresh_id(), goes_on = fresh_id(),
                       died = fresh_id();
        code_.insert(code_.end(), std::initializer_list<Instruction>{
                                      {spv::OpFunction, nothing, entry, 0, signature},
                                      {spv::OpLabel, start},
                                      {spv::OpFunctionCall, nothing, fresh_id(), main},
                                      {spv::OpAccessChain, pointer, died_at, canary, zero},
                                      {spv::OpAccessChain, pointer, turns_at, canary, one},
                                      {spv::OpLoad, word, turns, turns_at},
                                      {spv::OpBranch, loop},

                                      {spv::OpLabel, loop},
                                      {spv::OpPhi, word, turn, zero, start, next, loop},
                                      {spv::OpIAdd, word, next, turn, one},
                                      {spv::OpULessThan, truth, goes_on, next, turns},
                                      {spv::OpLoopMerge, after, loop, 0},
                                      {spv::OpBranchConditional, goes_on, loop, after},

                                      {spv::OpLabel, after},
                                      {spv::OpINotEqual, truth, died, next, turns},
                                      {spv::OpSelectionMerge, end, 0},
                                      {spv::OpBranchConditional, died, report, end},
                                      {spv::OpLabel, report},
                                      {spv::OpStore, died_at, one},
                                      {spv::OpBranch, end},

                                      {spv::OpLabel, end},
                                      {spv::OpReturn},
                                      {spv::OpFunctionEnd}});
    }

    SpirvModule &module_;
    std::vector<Instruction> &code_;
};

}  // namespace

void add_loop_canary(SpirvModule &module, uint32_t binding) {
    CanaryAdder(module).add(binding);
}

}  // namespace lanewise::runtime
