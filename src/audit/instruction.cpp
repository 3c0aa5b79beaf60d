#include "audit/instruction.h"

#include <spirv-tools/libspirv.h>

namespace lanewise::auditing {

constexpr size_t max_text_bytes = 1024;

uint32_t Instruction::word(size_t index) const {
    require(index < size, "has too few operands");
    return words[index];
}

Id Instruction::id(size_t index) const {
    require(index < ids.size(), "has too few operands");
    return ids[index];
}

std::string Instruction::text(size_t index) const {
    std::string result;
    for (size_t i = 0; i < max_text_bytes; i++) {
        const char c = static_cast<char>(word(index + i / 4) >> (i % 4 * 8));
        if (c == 0) {
            break;
        }
        result += c;
    }
    return result;
}

void Instruction::fail(const char *problem) const {
    refuse("invalid SPIR-V: the {} at {:#x} {}", name_of(op), offset, problem);
}

std::string name_of(Op op) {
    const auto opcode = static_cast<uint32_t>(op);
    const std::string name = spvOpcodeString(opcode);
    return name == "unknown" ? fmt::format("instruction with opcode {}", opcode) : "Op" + name;
}

}  // namespace lanewise::auditing
