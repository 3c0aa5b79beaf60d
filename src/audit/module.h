#pragma once

#include "audit/instruction.h"

#include <unordered_map>
#include <unordered_set>

namespace lanewise::auditing {

/// A SPIR-V binary in decoded form, with tables for look-ups. It may still be invalid.
class Module {
public:
    /// Refuses what is not SPIR-V, is truncated or has no compute entry point.
    Module(const void *data, size_t bytes);
    Module(const Module &) = delete;
    Module &operator=(const Module &) = delete;

    const std::vector<uint32_t> &words() const { return words_; }
    const std::vector<Instruction> &instructions() const { return instructions_; }
    const std::vector<const Instruction *> &compute_entry_points() const { return entry_points_; }

    bool is_entry_point(Id function) const { return entry_functions_.count(function) != 0; }

    /// Null if there is none.
    const Instruction *find(Id id) const;
    const Instruction &definition(Id id) const;
    Id type_of(Id id) const { return definition(id).type; }

    /// The decoration's first operand, or zero if it has none.
    std::optional<uint32_t> decoration(Id target, spv::Decoration decoration,
                                       uint32_t member = none) const;

    bool has_capability(spv::Capability capability) const;

    /// What a pointer is derived from by access chains and copies.
    const Instruction &root_of(Id pointer) const;

    /// Whether it points to a uniform block, push constants or a descriptor.
    bool is_constant_memory(Id pointer) const;

    /// From OpName. Empty if there is none.
    std::string name(Id id) const;

    /// Of the instruction set that an OpExtInst is from.
    std::string instruction_set(const Instruction &extended) const;

private:
    void index_definitions();
    void check_complete() const;
    void check_operands_defined() const;
    void read_annotations();
    void attach_lines();

    std::vector<uint32_t> words_;
    std::vector<Instruction> instructions_;
    std::vector<const Instruction *> entry_points_;
    std::unordered_set<Id> entry_functions_;
    std::unordered_map<Id, uint32_t> definitions_;
    std::unordered_map<Id, const Instruction *> names_;
    std::map<std::tuple<Id, uint32_t, spv::Decoration>, uint32_t> decorations_;
};

}  // namespace lanewise::auditing
