#pragma once

#include "audit/trace.h"

#include <unordered_set>

namespace lanewise::auditing {

/// A hazard, before it is put into words.
struct Hazard {
    enum class Type { DivergentBarrier, DynamicVectorIndex, WrappedIndex };
    Type type = Type::DivergentBarrier;

    /// The barrier or the access.
    const Instruction *site = nullptr;
    Cause source;

    /// The missing specialization constants that have a say.
    Origins origins = 0;

    /// For a barrier. The call leads from the branch's function towards it, if that is another.
    const Instruction *branch = nullptr;
    const Instruction *call = nullptr;
    bool leaves_loop = false;

    /// For a vector's index.
    bool is_spec_constant = false;
};

/// What differs between the invocations in one function, as some of its calls reach it.
struct Divergence {
    /// The results of those calls.
    std::vector<Id> calls;

    /// Those that compute a divergent value, branch on one, or run under such a branch.
    std::unordered_set<const Instruction *> instructions;
};

/// In the order of the module. If there is a barrier, it also adds to `divergences`.
std::vector<Hazard> find_hazards(const Module &module, const Program &program, Budget &budget,
                                 std::deque<Divergence> &divergences);

}  // namespace lanewise::auditing
