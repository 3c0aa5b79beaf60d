#pragma once

#include "ir/halide.h"

#include <lanewise/passes.h>

#include <optional>
#include <unordered_map>

namespace lanewise {

/// Why a value may differ between the threads of a workgroup, in words. Empty if it can't.
using Cause = std::optional<std::string>;

/// Why only some threads of a workgroup may reach a statement.
struct Divergence {
    /// The outermost IfThenElse or For that parts them.
    Stmt branch;
    std::string cause;
};

/// Finds what is the same for all threads of a workgroup: constants, arguments, block ids, the id
/// along a dimension with one thread, and arithmetic on those. So is a load from such an address
/// that all threads make, if the kernel never writes the buffer or if it is a vote: a let of shared
/// memory that comes right before a barrier, with no store to shared memory since the one before.
///
/// It looks at branches only. `rewrite_early_exits` accounts for the threads that have left.
class Uniformity {
public:
    struct Facts {
        /// Of a LetStmt's value, an IfThenElse's condition or a For's extent.
        Cause value;
        Cause loop_min;
        std::optional<Divergence> control;
    };

    /// The threads that are compared. A row's differ only in x, and are those that trade values
    /// through a subgroup.
    enum class Among { Workgroup, Row };

    Uniformity(const Stmt &kernel, const ControlFeatures &features, Among among = Among::Workgroup);

    /// `s` is a node of the kernel. If it is there twice, the facts hold for both places.
    const Facts &of(const Stmt &s) const { return facts_.at(s.get()); }

private:
    Stmt kernel_;
    std::unordered_map<const IRNode *, Facts> facts_;
};

struct DivergentBarrier {
    Stmt barrier;
    Divergence divergence;
};

/// The first barrier under the outermost branch or loop of `s` whose condition or bounds are not
/// uniform.
std::optional<DivergentBarrier> find_divergent_barrier(const Stmt &s, const Uniformity &uniformity);

/// Three lines for an error message: the barrier, the branch and the source of the divergence.
std::string describe(const DivergentBarrier &found);

}  // namespace lanewise
