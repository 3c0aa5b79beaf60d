#include "runtime/loop_canary.h"

#include <algorithm>
#include <initializer_list>

namespace lanewise::runtime {
namespace {

// The runtime builds without SPIRV-Headers, so these are the few numbers that it needs.
namespace spv {
enum : uint32_t {
    OpEntryPoint = 15,
    OpExecutionMode = 16,
    OpTypeVoid = 19,
    OpTypeBool = 20,
    OpTypeInt = 21,
    OpTypeStruct = 30,
    OpTypePointer = 32,
    OpTypeFunction = 33,
    OpConstant = 43,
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
enum : uint32_t { Block = 2, Binding = 33, DescriptorSet = 34, Offset = 35 };
constexpr uint32_t storage_buffer = 12;
constexpr size_t id_bound_word = 3;
constexpr size_t header_words = 5;
}  // namespace spv

using Instruction = std::vector<uint32_t>;  // the opcode, then the operands

class CanaryAdder {
public:
    CanaryAdder(const uint32_t *begin, const uint32_t *end)
        : header_(begin, begin + spv::header_words) {
        for (const uint32_t *at = begin + spv::header_words; at < end;) {
            const auto length = std::clamp<ptrdiff_t>(*at >> 16, 1, end - at);
            module_.emplace_back(at, at + length).front() &= 0xffff;
            at += length;
        }
    }

    std::vector<uint32_t> add(uint32_t binding) {
        const uint32_t main = (*find(spv::OpEntryPoint))[2];
        const uint32_t entry = fresh_id();
        for (Instruction &instruction : module_) {
            if (instruction[0] == spv::OpEntryPoint) {
                instruction[2] = entry;
            } else if (instruction[0] == spv::OpExecutionMode) {
                instruction[1] = entry;
            }
        }
        add_entry_point(entry, main, declare_canary(binding));

        std::vector<uint32_t> words = header_;
        for (const Instruction &instruction : module_) {
            words.push_back(static_cast<uint32_t>(instruction.size()) << 16 | instruction[0]);
            words.insert(words.end(), instruction.begin() + 1, instruction.end());
        }
        return words;
    }

private:
    uint32_t fresh_id() { return header_[spv::id_bound_word]++; }

    std::vector<Instruction>::iterator find(uint32_t opcode) {
        return std::find_if(module_.begin(), module_.end(), [&](const Instruction &instruction) {
            return instruction[0] == opcode;
        });
    }

    uint32_t declare_type(uint32_t opcode, Instruction operands) {
        const uint32_t id = fresh_id();
        operands.insert(operands.begin(), {opcode, id});
        module_.insert(find(spv::OpFunction), operands);
        return id;
    }

    /// A module may declare such a type only once.
    uint32_t simple_type(uint32_t opcode, const Instruction &operands) {
        for (const Instruction &known : module_) {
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
        module_.insert(find(spv::OpFunction), {opcode, type, id, operand});
        return id;
    }

    uint32_t declare_canary(uint32_t binding) {
        const uint32_t block = declare_type(spv::OpTypeStruct, {word_type(), word_type()});
        const uint32_t pointer = declare_type(spv::OpTypePointer, {spv::storage_buffer, block});
        const uint32_t canary = declare_value(spv::OpVariable, pointer, spv::storage_buffer);
        const auto first_type =
            std::find_if(module_.begin(), module_.end(), [](const Instruction &instruction) {
                return instruction[0] >= spv::OpTypeVoid && instruction[0] <= spv::OpTypeFunction;
            });
        module_.insert(first_type, std::initializer_list<Instruction>{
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
        const uint32_t pointer = declare_type(spv::OpTypePointer, {spv::storage_buffer, word});
        const uint32_t zero = declare_value(spv::OpConstant, word, 0);
        const uint32_t one = declare_value(spv::OpConstant, word, 1);

        const uint32_t start = fresh_id(), loop = fresh_id(), after = fresh_id(),
                       report = fresh_id(), end = fresh_id();
        const uint32_t died_at = fresh_id(), turns_at = fresh_id(), turns = fresh_id();
        const uint32_t turn = fresh_id(), next = fresh_id(), goes_on = fresh_id(),
                       died = fresh_id();
        module_.insert(module_.end(), std::initializer_list<Instruction>{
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

    std::vector<uint32_t> header_;
    std::vector<Instruction> module_;
};

}  // namespace

bool has_loop(const std::vector<uint32_t> &spirv) {
    for (size_t at = spv::header_words; at < spirv.size(); at += std::max(spirv[at] >> 16, 1U)) {
        if ((spirv[at] & 0xffff) == spv::OpLoopMerge) {
            return true;
        }
    }
    return false;
}

void add_loop_canary(std::vector<uint32_t> &spirv, uint32_t binding) {
    spirv = CanaryAdder(spirv.data(), spirv.data() + spirv.size()).add(binding);
}

}  // namespace lanewise::runtime
