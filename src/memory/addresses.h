#pragma once

#include "ir/bindings.h"
#include "ir/mutator.h"
#include "memory/low_bits.h"

namespace lanewise {

/// The widest access, in bytes. Every bound range starts and ends at a multiple of it.
constexpr int widest_access = 16;

/// Consecutive lanes of an access whose indices differ by constants.
struct Cluster {
    Expr root;                 ///< A trivial int32.
    LowBitsGraph::Node bits;   ///< Of `root`.
    std::vector<int> offsets;  ///< From `root`, for each lane.
    int first_lane;
};

/// How the lanes of an access fall into clusters.
enum class Grouping {
    ByRoot,
    Masked,    ///< Each stands alone, since it may be masked off.
    Gathered,  ///< Each has a root of its own.
};

/// A mutator that can say which lanes of an access lie close together, and how they are aligned.
/// It works from the index alone: Halide leaves an access's `alignment` stale when it merges shared
/// allocations.
class AddressTracker : public DeviceCodeMutator {
protected:
    explicit AddressTracker(std::vector<LowBits> argument_words)
        : graph_(std::move(argument_words)) {}

    /// Takes an index that has not been mutated yet. The roots are bound in `lets`. Where lanes may
    /// be masked off (by `predicate`, or by a lazy arm around the access), each stands alone.
    std::vector<Cluster> clusters_of(const Expr &index, const Expr &predicate, Bindings &lets);

    Grouping grouping_of(const Expr &index, const Expr &predicate) const;

    /// Whether this is a loop over masked lanes, or an arm of an `if_then_else` whose condition
    /// differs between lanes.
    bool in_masked_arm() const { return in_masked_arm_; }

    /// The Allocate of `buffer`, or null for a device buffer.
    const Allocate *allocation_of(const std::string &buffer) const;

    LowBitsGraph &graph() { return graph_; }

    using DeviceCodeMutator::visit;
    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override;
    void leave_let(const std::string &name, Bindings &lets) override;
    Expr visit(const Call *op) override;
    Stmt visit(const For *op) override;
    Stmt visit(const Allocate *op) override;

private:
    /// `root + offset`. The root is trivial, or undefined for zero.
    struct Address {
        Expr root;
        int offset = 0;
    };
    using Addresses = std::vector<Address>;

    class RootBinder;

    bool is_affine(const Expr &e) const;
    Addresses addresses_of(const Expr &e, RootBinder &roots);
    Address scalar_address(const Expr &e, RootBinder &roots);

    LowBitsGraph graph_;
    Scope<LowBitsGraph::Node> nodes_;
    Scope<std::optional<Addresses>> vector_lets_;
    Scope<const Allocate *> allocations_;
    bool in_masked_arm_ = false;
};

}  // namespace lanewise
