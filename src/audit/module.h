#pragma once

#include "audit/errors.h"

#include <spirv/unified1/spirv.hpp11>

#include <unordered_map>

namespace lanewise::auditing {

using Id = uint32_t;
using spv::Op;

inline constexpr uint32_t none = ~uint32_t{0};
inline constexpr size_t header_words = 5;

/// Every accessor refuses the module if the instruction lacks what is asked for.
struct Instruction {
    Op op = Op::OpNop;
    Id type = 0;
    Id result = 0;

    /// The operands that are ids, without the type and the result.
    std::vector<Id> ids;

    const uint32_t *words = nullptr;
    uint32_t size = 0;
    uint32_t first_literal = 0;  // the word after the last id
    uint32_t offset = 0;         // in bytes

    Id function = 0;
    Id file = 0;  // an OpString
    uint32_t line = 0;

    uint32_t word(size_t index) const;
    Id id(size_t index) const;
    uint32_t literal(size_t index) const { return word(first_literal + index); }
    uint32_t literal_count() const { return size - first_literal; }

    /// The string that starts at that word, cut to a length that a message can hold.
    std::string text(size_t index) const;

    [[noreturn]] void fail(const char *problem) const;
    void require(bool condition, const char *problem) const {
        if (!condition) {
            fail(problem);
        }
    }
};

std::string name_of(Op op);
bool ends_block(Op op);

/// A SPIR-V binary as SPIRV-Tools parses it, with tables for look-ups. It may still be invalid.
class Module {
public:
    /// Refuses what is not SPIR-V, is truncated or has no compute entry point.
    Module(const void *data, size_t bytes);
    Module(const Module &) = delete;
    Module &operator=(const Module &) = delete;

    const std::vector<uint32_t> &words() const { return words_; }
    const std::vector<Instruction> &instructions() const { return instructions_; }
    const std::vector<const Instruction *> &compute_entry_points() const { return entry_points_; }

    /// Null if there is none.
    const Instruction *find(Id id) const;
    const Instruction &definition(Id id) const;
    Id type_of(Id id) const { return definition(id).type; }

    /// The decoration's first operand, or zero if it has none.
    std::optional<uint32_t> decoration(Id target, spv::Decoration decoration,
                                       uint32_t member = none) const;

    /// From OpName. Empty if there is none.
    std::string name(Id id) const;

    /// Of the instruction set that an OpExtInst is from.
    std::string instruction_set(const Instruction &extended) const;

private:
    void parse();
    void check_complete() const;
    void read_annotations();
    void attach_lines();

    std::vector<uint32_t> words_;
    std::vector<Instruction> instructions_;
    std::vector<const Instruction *> entry_points_;
    std::unordered_map<Id, uint32_t> definitions_;
    std::unordered_map<Id, const Instruction *> names_;
    std::map<std::tuple<Id, uint32_t, spv::Decoration>, uint32_t> decorations_;
};

}  // namespace lanewise::auditing
