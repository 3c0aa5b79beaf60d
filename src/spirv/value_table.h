#pragma once

#include "spirv/module_builder.h"

#include <unordered_map>

namespace lanewise::spirv {

/// Value numbering: remembers the pure instructions that dominate the current point, so that each
/// is printed once. It also remembers where the lanes of shuffles and constructed vectors came
/// from, so that taking a vector apart again costs nothing.
class ValueTable {
public:
    /// A lane of `vector`, or the scalar `vector` itself.
    struct Lane {
        Id vector;
        int vector_lanes;
        int index;
    };

    /// Forgets, when it ends, the instructions that were added while it lasted. Code after an arm
    /// of a branch, or after the body of a loop, can't use their results.
    class Region {
    public:
        explicit Region(ValueTable &table) : table_(table), known_(table.history_.size()) {}
        Region(const Region &) = delete;
        Region &operator=(const Region &) = delete;
        ~Region();

    private:
        ValueTable &table_;
        size_t known_;
    };

    /// The result of the instruction that has this `kind`, such as its opcode and type. For a new
    /// instruction it is zero, and the caller sets it.
    Id &result_of(std::initializer_list<uint32_t> kind, const Words &operands);

    void set_lanes(Id vector, std::vector<Lane> lanes) { lanes_[vector] = std::move(lanes); }

    /// The same value, in the instruction that computed it.
    Lane origin_of(const Lane &lane) const;

private:
    std::unordered_map<std::u32string, Id> results_;
    std::vector<const std::u32string *> history_;
    std::unordered_map<Id, std::vector<Lane>> lanes_;
};

}  // namespace lanewise::spirv
