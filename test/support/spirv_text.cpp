#include "support/spirv_text.h"

#include "spirv/validate.h"

#include <algorithm>
#include <iterator>
#include <sstream>

namespace lanewise::test {

SpirvText::SpirvText(const std::vector<uint32_t> &spirv) : text_(disassemble_spirv(spirv)) {
    std::istringstream lines(text_);
    for (std::string line; std::getline(lines, line);) {
        std::istringstream stream(line);
        const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
        if (words.empty() || words[0] == ";") {
            continue;
        }
        const bool has_result = words[0][0] == '%';
        const auto opcode = words.begin() + (has_result ? 2 : 0);
        instructions_.push_back({has_result ? words[0] : "", *opcode, {opcode + 1, words.end()}});
    }
}

std::vector<SpirvText::Instruction> SpirvText::all(const std::string &opcode) const {
    std::vector<Instruction> found;
    std::copy_if(instructions_.begin(), instructions_.end(), std::back_inserter(found),
                 [&](const Instruction &i) { return i.opcode == opcode; });
    return found;
}

const SpirvText::Instruction &SpirvText::definition(const std::string &id) const {
    for (const Instruction &instruction : instructions_) {
        if (instruction.result == id) {
            return instruction;
        }
    }
    throw std::out_of_range("The module does not define " + id);
}

std::vector<std::string> SpirvText::capabilities() const {
    std::vector<std::string> names;
    for (const Instruction &instruction : all("OpCapability")) {
        names.push_back(instruction.operands[0]);
    }
    return names;
}

int SpirvText::count(const std::string &word) const {
    return static_cast<int>(
        std::count_if(instructions_.begin(), instructions_.end(), [&](const Instruction &i) {
            return i.opcode == word || std::count(i.operands.begin(), i.operands.end(), word) != 0;
        }));
}

}  // namespace lanewise::test
