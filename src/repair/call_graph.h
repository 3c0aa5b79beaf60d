#pragma once

#include "repair/editor.h"

#include <set>

namespace lanewise::repairing {

/// What each function does, counting the functions that it calls.
class CallGraph {
public:
    explicit CallGraph(const Module &module);

    /// Whether `statement` is a workgroup barrier, or calls a function that has one.
    bool waits_at_barrier(const Statement &statement) const;

    /// The private variables that a call may write.
    const std::set<Id> &private_writes(Id function) const { return functions_.at(function).writes; }

private:
    struct Effects {
        bool has_barrier = false;
        std::set<Id> writes;
        std::set<Id> callers;
    };

    bool is_workgroup_scope(Id scope) const;

    const Module &module_;
    std::map<Id, Effects> functions_;
};

}  // namespace lanewise::repairing
