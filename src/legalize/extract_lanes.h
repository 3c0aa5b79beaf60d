#pragma once

#include "device/lane_limits.h"
#include "legalize/split_vector.h"

#include <unordered_map>
#include <unordered_set>

namespace lanewise {

/// The variables that were replaced by groups, or renamed.
using SplitVariables = Scope<SplitVector>;

/// Splits the expressions of one statement into lane groups.
///
/// An expression is split from its leaves up. Each node becomes a SplitVector, which says for each
/// lane which narrow expression holds it. An elementwise node is rebuilt once for each group. A
/// shuffle builds nothing: it only rearranges that record, so a chain of shuffles costs one real
/// shuffle for each group that is finally used. With a limit of four lanes,
///
///     reverse(a[ramp(i, 1, 8)] + 1)
///
/// becomes these two groups:
///
///     let low = a[ramp(i, 1, 4)] + 1
///     let high = a[ramp(i + 4, 1, 4)] + 1
///     shuffle(high, 3, 2, 1, 0), shuffle(low, 3, 2, 1, 0)
///
/// Whatever is needed more than once (a let, a shuffle's source, a shared node) is split once and
/// lifted into `scope()`, so the output is linear in the input's size times its groups. If the
/// statement has side effects, its calls and loads are lifted too, in their order.
class ExtractLanes {
public:
    ExtractLanes(const LaneLimits &limits, SplitVariables &variables,
                 const std::vector<Expr> &statement);

    /// Whether the statement is legal as it stands, and free of shuffles and split variables.
    bool has_nothing_to_do() const { return nothing_to_do_; }

    /// Unless the result is bound, its groups are those of `LaneLimits::groups`.
    SplitVector split(const Expr &e);

    /// All lanes of an expression whose own type is legal.
    Expr whole(const Expr &e);

    GroupScope &scope() { return *scope_; }

private:
    class InnerScope;

    SplitVector split_node(const Expr &e);
    SplitVector split_bound(const Expr &e) { return scope().bind(split(e)); }
    SplitVector split_elementwise(const Expr &e);
    SplitVector split_let(const Let *op);
    SplitVector split_ramp(const Ramp *op);
    SplitVector split_broadcast(const Broadcast *op);
    SplitVector split_load(const Load *op);
    SplitVector split_shuffle(const Shuffle *op);
    std::optional<SplitVector> narrower_loads(const Shuffle *op, const std::vector<int> &widths);
    SplitVector split_reinterpret(const Reinterpret *op);
    SplitVector split_call(const Call *op);
    SplitVector split_struct(const Call *op);
    SplitVector split_require(const Call *op);
    SplitVector split_lazy(const Call *op);
    Expr closed_arm(const Expr &arm);
    std::vector<Expr> guarded_arm(const Expr &arm, const std::vector<Expr> &conditions);

    /// Fixes the moment at which `groups`, which read memory or have effects, are evaluated.
    SplitVector in_order(const std::vector<Expr> &groups);
    std::vector<LaneLimits::Group> groups_of(int lanes) const;

    const LaneLimits &limits_;
    SplitVariables &variables_;
    GroupScope statement_scope_;
    GroupScope *scope_ = &statement_scope_;

    bool nothing_to_do_ = true;
    bool keep_order_ = false;
    bool lane_by_lane_ = false;  // under a condition that differs between lanes
    int ordered_values_ = 0;

    std::unordered_set<const IRNode *> shared_nodes_;
    std::unordered_set<std::string> names_seen_;
    std::unordered_map<const IRNode *, SplitVector> memo_;
    std::vector<const IRNode *> memo_order_;
};

/// What is known of the index of lane `lane`, given an access's index and its alignment.
ModulusRemainder alignment_at(const Expr &index, const ModulusRemainder &alignment, int lane);

}  // namespace lanewise
