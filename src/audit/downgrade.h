#pragma once

#include "audit/module.h"

#include <unordered_set>

namespace lanewise::auditing {

/// Rewrites a module for a validator that is older than it, so that the rest is still checked.
///
/// A new type becomes an empty struct. An instruction that is new, or that works on such a type,
/// becomes OpUndef or goes. So does debug information, whose rules have changed between releases.
class Downgrade {
public:
    explicit Downgrade(const Module &module);

    /// Appends what stands for `i`, or returns false if `i` stays as it is.
    bool replace(const Instruction &i, std::vector<uint32_t> &words) const;

    bool has_new_types() const { return !new_types_.empty(); }

private:
    bool is_replaced(const Instruction &i) const;
    void note_type(const Instruction &i);

    const Module &module_;
    std::unordered_set<Id> new_types_;  // and the types that are built from them
    std::unordered_set<Id> replaced_;
};

}  // namespace lanewise::auditing
