#pragma once

#include "audit/trace.h"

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

/// In the order of the module. Adds to `divergent_results` the ids that it finds to be divergent.
std::vector<Hazard> find_hazards(const Module &module, const Program &program, Budget &budget,
                                 std::unordered_set<Id> &divergent_results);

}  // namespace lanewise::auditing
