#pragma once

#include "audit/module.h"

#include <bitset>

namespace lanewise::auditing {

/// The analysis takes a value apart into leaves. Each scalar is one, and so is a whole array or
/// struct that is too large to take apart.
struct Type {
    static constexpr uint32_t max_array_leaves = 64;
    static constexpr uint32_t max_leaves = 256;

    const Instruction *definition = nullptr;
    uint32_t leaves = 1;

    /// Whether this is a composite that one leaf stands for.
    bool is_collapsed = false;

    /// Whether it is from an extension whose values the audit doesn't look into. It may be a
    /// composite or a pointer.
    bool is_opaque = false;

    /// Of a scalar or of a vector's components. A bool has one, and a pointer 64.
    uint8_t bits = 64;

    /// The leaves that are components of a vector, or are lumps that hold one.
    std::bitset<max_leaves> in_vector;

    /// The members of a struct, or the one type of another composite's elements.
    std::vector<const Type *> parts;
    uint32_t count = 0;  // of members or elements, unless it is collapsed

    bool is(Op op) const { return definition->op == op; }
};

class Types {
public:
    explicit Types(const Module &module);

    const Type &operator[](Id type) const;
    const Type &of(Id value) const { return (*this)[module_.type_of(value)]; }

private:
    void lay_out(Type &type);

    const Module &module_;
    std::unordered_map<Id, Type> types_;
};

/// The type of a member or an element, for the instruction that asks.
const Type &part_of(const Type &composite, uint64_t index, const Instruction &user);

/// Where that part starts among the leaves of a composite that is not collapsed.
uint32_t first_leaf(const Type &composite, uint32_t index, const Instruction &user);

}  // namespace lanewise::auditing
