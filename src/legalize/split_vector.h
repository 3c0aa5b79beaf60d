#pragma once

#include "device/lane_limits.h"
#include "ir/bindings.h"

#include <map>
#include <memory>

namespace lanewise {

/// A vector of any width, as a list of lanes of legal expressions, its groups. Shuffling one only
/// reorders the list, so shuffles of shuffles compose before any IR is made.
class SplitVector {
public:
    struct Lane {
        Expr group;
        int index;
    };

    SplitVector() = default;

    /// The lanes of `groups`, one group after another.
    static SplitVector of_groups(const std::vector<Expr> &groups);

    /// Any lanes of groups that are already bound.
    static SplitVector of_lanes(std::vector<Lane> lanes) { return {std::move(lanes), true}; }

    const std::vector<Lane> &lanes() const { return *lanes_; }
    int size() const { return static_cast<int>(lanes_->size()); }

    /// Whether every group is trivial. If not, each must be used once, and whole.
    bool is_bound() const { return bound_; }

private:
    SplitVector(std::vector<Lane> lanes, bool bound)
        : lanes_(std::make_shared<std::vector<Lane>>(std::move(lanes))), bound_(bound) {}

    std::shared_ptr<const std::vector<Lane>> lanes_;
    bool bound_ = true;
};

/// The lets that go before one statement, or into one lazy arm, and the shuffles among them.
class GroupScope {
public:
    /// Lifts the groups of `vector` into lets, so that they can be used many times.
    SplitVector bind(const SplitVector &vector, const std::string &name_hint = "t");

    /// Consecutive lanes of `vector` as one expression. A shuffle is made once, in a let.
    Expr gather(const SplitVector &vector, LaneLimits::Group lanes);

    /// Lane `lane` of a Ramp with the trivial, scalar `base` and `stride`.
    Expr ramp_lane(const Expr &base, const Expr &stride, int lane);

    Bindings &lets() { return lets_; }

private:
    Expr bind_group(const Expr &group, const std::string &name_hint);
    Expr shuffle(const std::vector<Expr> &sources, const std::vector<int> &indices);

    struct MadeShuffle {
        std::vector<Expr> sources;  // keeps the key's nodes alive
        Expr variable;
    };

    Bindings lets_;
    std::map<std::pair<std::vector<const IRNode *>, std::vector<int>>, MadeShuffle> shuffles_;
};

}  // namespace lanewise
