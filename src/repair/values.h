#pragma once

#include "repair/components.h"
#include "repair/tree.h"

namespace lanewise::repairing {

/// Answers questions about the ids that a function uses. The tree's items have to stay where they
/// are.
class Values {
public:
    Values(const Editor &editor, FunctionTree &tree);

    Id type_of(Id id) const;

    /// Zero unless it is a vector.
    uint32_t vector_size(Id id) const;
    bool is_literal(Id id) const;
    std::optional<spv::StorageClass> storage_of(Id id) const;

    /// Where a pointer leads, in memory that is the invocation's own.
    struct Target {
        Id variable = 0;  // or a parameter. Zero for any other pointer or value.
        Components components = 0;

        /// Whether it leads to all of those components, and not into one or to one of several.
        bool is_exact = false;

        bool is_whole() const { return is_exact && components == all_components; }
    };
    Target target_of(Id id) const;

private:
    const Statement *definition_of(Id id) const;

    const Editor &editor_;
    std::unordered_map<Id, const Statement *> definitions_;
};

}  // namespace lanewise::repairing
