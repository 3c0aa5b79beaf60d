#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lanewise::test {

/// A SPIR-V module as spirv-dis shows it, where ids look like "%12", "%v4float" and "%uint_3".
class SpirvText {
public:
    struct Instruction {
        std::string result;  // empty if it has none
        std::string opcode;
        std::vector<std::string> operands;  // the result's type is the first
    };

    explicit SpirvText(const std::vector<uint32_t> &spirv);

    const std::string &text() const { return text_; }
    const std::vector<Instruction> &instructions() const { return instructions_; }
    std::vector<Instruction> all(const std::string &opcode) const;
    const Instruction &definition(const std::string &id) const;

    /// The operands of OpCapability.
    std::vector<std::string> capabilities() const;

    /// The number of instructions that have `word` as their opcode or as an operand.
    int count(const std::string &word) const;

private:
    std::string text_;
    std::vector<Instruction> instructions_;
};

}  // namespace lanewise::test
