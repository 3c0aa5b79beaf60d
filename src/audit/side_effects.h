#pragma once

#include "audit/accesses.h"

#include <functional>

namespace lanewise::auditing {

/// Lowers the instructions that have no rule of their own, by assuming the worst of their operands:
/// that they write through each pointer, and call each function. Atomics are the usual case, and
/// instructions that are newer than the audit are the other.
class SideEffects {
public:
    /// `lowered` gives a function that has been lowered, or null. `is_in_scope` says whether the
    /// current instruction may use an id.
    SideEffects(ValueBuilder &builder, Accesses &accesses,
                std::function<const Function *(Id)> lowered, std::function<bool(Id)> is_in_scope)
        : builder_(builder), module_(builder.module), accesses_(accesses),
          lowered_(std::move(lowered)), is_in_scope_(std::move(is_in_scope)) {}

    /// Whether `i` goes through a pointer of a new type, or one that a new instruction has made.
    bool uses_opaque_pointer(const Instruction &i) const;

    /// Lowers the builder's instruction, and returns its result, if it has one.
    Leaves lower();

private:
    bool has_type(Id id, Op type) const;
    void write_through(Id id);
    void call_back(const Function &callee);
    void note_opaque_pointer(const Instruction &i);

    ValueBuilder &builder_;
    const Module &module_;
    Accesses &accesses_;
    std::function<const Function *(Id)> lowered_;
    std::function<bool(Id)> is_in_scope_;

    /// The pointers that the audit can't follow, each with the pointers that it was made from.
    std::unordered_map<Id, std::vector<Id>> opaque_pointers_;
};

}  // namespace lanewise::auditing
