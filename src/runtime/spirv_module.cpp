#include "runtime/spirv_module.h"

#include <algorithm>
#include <cstddef>

namespace lanewise::runtime {
namespace {

constexpr size_t id_bound_word = 3;
constexpr size_t header_words = 5;

}  // namespace

SpirvModule::SpirvModule(const std::vector<uint32_t> &words)
    : header_(words.begin(), words.begin() + header_words) {
    for (auto at = words.begin() + header_words; at != words.end();) {
        const auto length = std::clamp<std::ptrdiff_t>(*at >> 16, 1, words.end() - at);
        instructions.emplace_back(at, at + length).front() &= 0xffff;
        at += length;
    }
}

std::vector<uint32_t> SpirvModule::words() const {
    std::vector<uint32_t> words = header_;
    for (const Instruction &instruction : instructions) {
        words.push_back(static_cast<uint32_t>(instruction.size()) << 16 | instruction[0]);
        words.insert(words.end(), instruction.begin() + 1, instruction.end());
    }
    return words;
}

uint32_t SpirvModule::fresh_id() {
    return header_[id_bound_word]++;
}

std::vector<SpirvModule::Instruction>::iterator SpirvModule::find(uint32_t opcode) {
    return std::find_if(instructions.begin(), instructions.end(),
                        [&](const Instruction &instruction) { return instruction[0] == opcode; });
}

bool has_loop(const std::vector<uint32_t> &spirv) {
    for (size_t at = header_words; at < spirv.size(); at += std::max(spirv[at] >> 16, 1U)) {
        if ((spirv[at] & 0xffff) == spv::OpLoopMerge) {
            return true;
        }
    }
    return false;
}

void specialize(SpirvModule &module, const std::map<uint32_t, uint32_t> &values) {
    std::map<uint32_t, uint32_t> spec_ids;  // by result
    const auto value_of = [&](uint32_t result, uint32_t otherwise) {
        const auto found = values.find(spec_ids[result]);
        return found == values.end() ? otherwise : found->second;
    };
    std::vector<SpirvModule::Instruction> kept;
    for (SpirvModule::Instruction &instruction : module.instructions) {
        const uint32_t opcode = instruction[0];
        if (opcode == spv::OpDecorate && instruction.size() == 4 && instruction[2] == spv::SpecId) {
            spec_ids[instruction[1]] = instruction[3];
            continue;
        }
        if (opcode == spv::OpSpecConstant) {
            instruction = {spv::OpConstant, instruction[1], instruction[2],
                           value_of(instruction[2], instruction[3])};
        } else if (opcode == spv::OpSpecConstantFalse) {
            instruction[0] =
                value_of(instruction[2], 0) != 0 ? spv::OpConstantTrue : spv::OpConstantFalse;
        } else if (opcode == spv::OpSpecConstantComposite) {
            instruction[0] = spv::OpConstantComposite;
        }
        kept.push_back(std::move(instruction));
    }
    module.instructions = std::move(kept);
}

}  // namespace lanewise::runtime
