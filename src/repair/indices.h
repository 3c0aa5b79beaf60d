// The repairs of indices. Each replaces a few instructions where they stand.
#pragma once

#include "audit/types.h"
#include "repair/editor.h"

namespace lanewise::repairing {

class IndexRepairs {
public:
    explicit IndexRepairs(Editor &editor);

    /// Turns `v[i]` into `i == 3 ? v.w : i == 2 ? v.z : ...`, and a store to it into a choice for
    /// each component. `site` is the instruction that the audit names.
    void choose_among_components(const Instruction &site);

    /// Turns `a + b * -3` into `a - b * 3`. The operand of `product` at `position` is the constant.
    void subtract_product(const Instruction &product, uint32_t position);

private:
    struct Vector {
        Id value = 0;
        Id type = 0;
    };

    void replace_uses_of_component(const Instruction &chain);
    Id vector_type_in(const Instruction &chain) const;
    Id is_index(Builder &builder, Id index, uint32_t component);
    void pick(Builder &builder, Vector vector, Id index);
    Id insert(Builder &builder, Vector vector, Id index, Id value);
    bool can_compute_with(const Instruction &scalar_type) const;
    void subtract_literal_multiple(const Instruction &product, Id factor, uint64_t magnitude);
    void replace(const Instruction &i, Statements statements);

    Editor &editor_;
    const Module &module_;
    auditing::Types types_;
    std::unordered_map<Id, std::vector<const Instruction *>> users_;
};

}  // namespace lanewise::repairing
