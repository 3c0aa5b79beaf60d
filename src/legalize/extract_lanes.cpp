#include "legalize/extract_lanes.h"

#include "device/lane_limits.h"
#include "ir/bindings.h"
#include "ir/effects.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/nodes.h"
#include "ir/reductions.h"
#include "ir/reinterpret.h"
#include "legalize/guard_lets.h"
#include "legalize/shuffle_plan.h"

namespace lanewise {
namespace {

const Ramp *as_dense_ramp(const Expr &index) {
    const auto *ramp = index.as<Ramp>();
    return ramp && ramp->base.type().is_scalar() && is_const_one(ramp->stride) ? ramp : nullptr;
}

/// Whether the node itself is fit for a code generator, if its width is.
bool is_plain(const Expr &e) {
    if (const auto *ramp = e.as<Ramp>()) {
        return ramp->base.type().is_scalar();
    }
    if (const auto *broadcast = e.as<Broadcast>()) {
        return broadcast->value.type().is_scalar();
    }
    if (const Call *lazy = Call::as_intrinsic(e, {Call::if_then_else})) {
        return lazy->args[0].type().is_scalar();
    }
    return !e.as<Shuffle>() && !e.as<VectorReduce>();
}

/// Whether `e` may be evaluated where the program would not have evaluated it.
bool is_harmless(const Expr &e) {
    return !any_node(e, is_hazardous);
}

}  // namespace

ModulusRemainder alignment_at(const Expr &index, const ModulusRemainder &alignment, int lane) {
    return lane == 0 || as_dense_ramp(index) ? alignment + lane : ModulusRemainder();
}

/// Forgets, when it ends, the values that were memoised while it lasted.
class ExtractLanes::InnerScope {
public:
    explicit InnerScope(ExtractLanes &owner) : owner_(owner), mark_(owner.memo_order_.size()) {}
    InnerScope(const InnerScope &) = delete;
    InnerScope &operator=(const InnerScope &) = delete;

    ~InnerScope() {
        for (; owner_.memo_order_.size() > mark_; owner_.memo_order_.pop_back()) {
            owner_.memo_.erase(owner_.memo_order_.back());
        }
    }

private:
    ExtractLanes &owner_;
    size_t mark_;
};

ExtractLanes::ExtractLanes(const LaneLimits &limits, SplitVariables &variables,
                           const std::vector<Expr> &statement)
    : limits_(limits), variables_(variables) {
    std::unordered_set<const IRNode *> seen;
    std::vector<Expr> pending = statement;
    while (!pending.empty()) {
        const Expr e = std::move(pending.back());
        pending.pop_back();
        if (!seen.insert(e.get()).second) {
            shared_nodes_.insert(e.get());
            continue;
        }
        const auto *variable = e.as<Variable>();
        nothing_to_do_ &= limits.allows(e.type().lanes()) && is_plain(e) &&
                          !(variable && variables.contains(variable->name));
        keep_order_ |= has_own_side_effect(e);
        const std::vector<Expr> operands = operands_of(e);
        pending.insert(pending.end(), operands.begin(), operands.end());
    }
}

SplitVector ExtractLanes::split(const Expr &e) {
    if (!shared_nodes_.count(e.get())) {
        return split_node(e);
    }
    if (const auto known = memo_.find(e.get()); known != memo_.end()) {
        return known->second;
    }
    const int ordered_before = ordered_values_;
    SplitVector result = scope().bind(split_node(e));
    // A node with effects runs once for each place where it stands.
    if (ordered_values_ == ordered_before) {
        memo_.emplace(e.get(), result);
        memo_order_.push_back(e.get());
    }
    return result;
}

Expr ExtractLanes::whole(const Expr &e) {
    if (!limits_.allows(e.type().lanes())) {
        internal_error("{} is too wide for where it stands", e);
    }
    return scope().gather(split(e), {0, e.type().lanes()});
}

SplitVector ExtractLanes::split_node(const Expr &e) {
    switch (e.node_type()) {
    case IRNodeType::IntImm:
    case IRNodeType::UIntImm:
    case IRNodeType::FloatImm:
    case IRNodeType::StringImm:
        return SplitVector::of_groups({e});
    case IRNodeType::Variable: {
        const std::string &name = e.as<Variable>()->name;
        names_seen_.insert(name);
        if (const SplitVector *known = variables_.find(name)) {
            return *known;
        }
        if (!limits_.allows(e.type().lanes())) {
            internal_error("the {} variable {} is defined outside the kernel", e.type(), name);
        }
        return SplitVector::of_groups({e});
    }
    case IRNodeType::Let:
        return split_let(e.as<Let>());
    case IRNodeType::Ramp:
        return split_ramp(e.as<Ramp>());
    case IRNodeType::Broadcast:
        return split_broadcast(e.as<Broadcast>());
    case IRNodeType::Load:
        return split_load(e.as<Load>());
    case IRNodeType::Shuffle:
        return split_shuffle(e.as<Shuffle>());
    case IRNodeType::VectorReduce:
        return split(expand_reduction(e.as<VectorReduce>()));
    case IRNodeType::Call:
        return split_call(e.as<Call>());
    default:
        return is_elementwise(e) ? split_elementwise(e) : split_reinterpret(e.as<Reinterpret>());
    }
}

SplitVector ExtractLanes::split_elementwise(const Expr &e) {
    const int lanes = e.type().lanes();
    const std::vector<LaneLimits::Group> groups = groups_of(lanes);
    std::vector<SplitVector> operands;
    for (const Expr &operand : operands_of(e)) {
        if (operand.type().is_vector() && operand.type().lanes() != lanes) {
            internal_error("the lanes of {} don't match those of its operands", e);
        }
        const bool used_by_each_group = operand.type().is_scalar() && groups.size() > 1;
        operands.push_back(used_by_each_group ? split_bound(operand) : split(operand));
    }
    std::vector<Expr> results;
    for (const LaneLimits::Group &group : groups) {
        std::vector<Expr> parts;
        parts.reserve(operands.size());
        for (const SplitVector &operand : operands) {
            const bool scalar = operand.size() == 1;
            parts.push_back(scope().gather(operand, scalar ? LaneLimits::Group{0, 1} : group));
        }
        results.push_back(with_operands(e, parts, group.count));
    }
    return has_own_side_effect(e) ? in_order(results) : SplitVector::of_groups(results);
}

SplitVector ExtractLanes::split_let(const Let *op) {
    const InnerScope inner(*this);
    // A name in use again changes the meaning of the nodes that mention it.
    std::optional<decltype(memo_)> outer_memo;
    std::vector<ScopedBinding<SplitVector>> bindings;
    Expr body;
    for (; op; op = body.as<Let>()) {
        bindings.emplace_back(variables_, op->name, scope().bind(split(op->value), op->name));
        if (!names_seen_.insert(op->name).second) {
            if (!outer_memo) {
                outer_memo = std::move(memo_);
            }
            memo_.clear();
        }
        body = op->body;
    }
    SplitVector result = split(body);
    if (outer_memo) {
        memo_ = std::move(*outer_memo);
    }
    return result;
}

SplitVector ExtractLanes::split_ramp(const Ramp *op) {
    if (op->base.type().is_vector()) {
        Bindings lets;
        const Expr base = lets.bind(op->base), stride = lets.bind(op->stride);
        std::vector<Expr> rows{base};
        for (int i = 1; i < op->lanes; i++) {
            rows.push_back(Add::make(base, Mul::make(stride, make_const(base.type(), i))));
        }
        return split(lets.wrap(concat(rows)));
    }
    const std::vector<LaneLimits::Group> groups = groups_of(op->lanes);
    Expr base = whole(op->base), stride = whole(op->stride);
    if (groups.size() > 1) {
        base = scope().lets().bind(base, "base");
        stride = scope().lets().bind(stride, "stride");
    }
    std::vector<Expr> results;
    for (const LaneLimits::Group &group : groups) {
        const Expr first = scope().ramp_lane(base, stride, group.first);
        results.push_back(group.count == 1 ? first : Ramp::make(first, stride, group.count));
    }
    return SplitVector::of_groups(results);
}

SplitVector ExtractLanes::split_broadcast(const Broadcast *op) {
    const SplitVector value = split_bound(op->value);
    std::vector<SplitVector::Lane> lanes;
    for (int i = 0; i < op->lanes; i++) {
        lanes.insert(lanes.end(), value.lanes().begin(), value.lanes().end());
    }
    return SplitVector::of_lanes(std::move(lanes));
}

SplitVector ExtractLanes::split_load(const Load *op) {
    const SplitVector predicate = split(op->predicate), index = split(op->index);
    std::vector<Expr> loads;
    for (const LaneLimits::Group &group : groups_of(op->type.lanes())) {
        const Expr group_index = scope().gather(index, group);
        loads.push_back(make_load(op, op->type, group_index, scope().gather(predicate, group),
                                  alignment_at(op->index, op->alignment, group.first)));
    }
    return in_order(loads);
}

SplitVector ExtractLanes::split_shuffle(const Shuffle *op) {
    std::vector<int> widths;
    widths.reserve(op->vectors.size());
    for (const Expr &source : op->vectors) {
        widths.push_back(source.type().lanes());
    }
    if (std::optional<SplitVector> loads = narrower_loads(op, widths)) {
        return *loads;
    }
    std::vector<SplitVector> sources;
    sources.reserve(op->vectors.size());
    for (const Expr &source : op->vectors) {
        sources.push_back(split_bound(source));
    }
    std::vector<SplitVector::Lane> lanes;
    for (const LanePick &pick : locate_lanes(op->indices, widths)) {
        lanes.push_back(sources[pick.source].lanes()[pick.lane]);
    }
    return SplitVector::of_lanes(std::move(lanes));
}

/// Where each group of a shuffle is a run of lanes of a wide dense load, loads just those runs.
std::optional<SplitVector> ExtractLanes::narrower_loads(const Shuffle *op,
                                                        const std::vector<int> &widths) {
    const auto is_wide_dense_load = [&](const Expr &source) {
        const auto *load = source.as<Load>();
        return load && !limits_.allows(load->type.lanes()) && as_dense_ramp(load->index) &&
               is_const_one(load->predicate) && !shared_nodes_.count(load);
    };
    if (keep_order_ || !std::all_of(op->vectors.begin(), op->vectors.end(), is_wide_dense_load)) {
        return std::nullopt;
    }
    const std::vector<LanePick> picks = locate_lanes(op->indices, widths);
    const std::vector<LaneLimits::Group> groups = groups_of(op->type.lanes());
    for (const LaneLimits::Group &group : groups) {
        const auto first = picks.begin() + group.first;
        if (plan_shuffle({first, first + group.count}, widths).stride() != 1) {
            return std::nullopt;
        }
    }

    std::vector<Expr> bases, loads;
    bases.reserve(op->vectors.size());
    for (const Expr &source : op->vectors) {
        const Expr base = as_dense_ramp(source.as<Load>()->index)->base;
        bases.push_back(scope().lets().bind(whole(base), "base"));
    }
    for (const LaneLimits::Group &group : groups) {
        const auto [source, lane] = picks[group.first];
        const auto *load = op->vectors[source].as<Load>();
        const Expr one = make_one(bases[source].type());
        const Expr first = scope().ramp_lane(bases[source], one, lane);
        loads.push_back(make_load(load, op->type,
                                  group.count == 1 ? first : Ramp::make(first, one, group.count),
                                  {}, load->alignment + lane));
    }
    return SplitVector::of_groups(loads);
}

SplitVector ExtractLanes::split_reinterpret(const Reinterpret *op) {
    const Type from = op->value.type(), to = op->type;
    const int element_bits = std::max(from.bits(), to.bits());
    const int from_per_element = element_bits / from.bits(),
              to_per_element = element_bits / to.bits();
    const auto fits = [&](int elements) {
        return limits_.allows(elements * from_per_element) &&
               limits_.allows(elements * to_per_element);
    };
    if (from.is_bool() || to.is_bool() || !fits(1)) {
        return split(expand_reinterpret(op));
    }

    const SplitVector source = split_bound(op->value);
    const int elements = from.lanes() / from_per_element;
    std::vector<Expr> results;
    for (int first = 0, count = 0; first < elements; first += count) {
        count = 1;
        while (!lane_by_lane_ && first + 2 * count <= elements && fits(2 * count)) {
            count *= 2;
        }
        const Expr bits =
            scope().gather(source, {first * from_per_element, count * from_per_element});
        results.push_back(Reinterpret::make(to.with_lanes(count * to_per_element), bits));
    }
    return scope().bind(SplitVector::of_groups(results));
}

SplitVector ExtractLanes::split_call(const Call *op) {
    if (op->is_intrinsic(Call::if_then_else)) {
        return split_lazy(op);
    }
    if (op->is_intrinsic(Call::require)) {
        return split_require(op);
    }
    if (op->is_intrinsic(Call::make_struct) && op->type.is_scalar()) {
        return split_struct(op);
    }
    if (op->is_intrinsic(Call::return_second) && !lane_by_lane_) {
        split_bound(op->args[0]);
        return split(op->args[1]);
    }
    return split_elementwise(op);
}

/// A trace passes a struct of vectors, which its handler reads as an array of their lanes.
SplitVector ExtractLanes::split_struct(const Call *op) {
    std::vector<Expr> members;
    for (const Expr &arg : op->args) {
        const SplitVector member = split_bound(arg);
        for (int lane = 0; lane < member.size(); lane++) {
            members.push_back(scope().gather(member, {lane, 1}));
        }
    }
    return in_order({with_operands(op, members, 1)});
}

/// The message is made only on failure, and the value only once every lane has passed.
SplitVector ExtractLanes::split_require(const Call *op) {
    const int lanes = op->type.lanes();
    const SplitVector condition = split_bound(broadcast_to(op->args[0], lanes));
    SplitVector message;
    {
        const ScopedValue<bool> in_place(keep_order_, false);
        const ScopedValue<decltype(shared_nodes_)> unshared(shared_nodes_, {});
        message = split(without_broadcast(op->args[2]));
    }
    std::vector<Expr> checks;
    for (const LaneLimits::Group &group : groups_of(lanes)) {
        const LaneLimits::Group message_lanes =
            message.size() == 1 ? LaneLimits::Group{0, 1} : group;
        const std::vector<Expr> args{scope().gather(condition, group), const_true(group.count),
                                     scope().gather(message, message_lanes)};
        checks.push_back(Call::make(Bool(group.count), Call::require, args, Call::Intrinsic));
    }
    const SplitVector passed = in_order(checks);
    SplitVector value = split(op->args[1]);
    if (!lane_by_lane_) {
        return value;
    }
    // Under a mask, only what a lane's value depends on runs.
    std::vector<Expr> results;
    results.reserve(lanes);
    for (int lane = 0; lane < lanes; lane++) {
        const std::vector<Expr> args{scope().gather(passed, {lane, 1}),
                                     scope().gather(value, {lane, 1})};
        results.push_back(
            Call::make(op->type.element_of(), Call::return_second, args, Call::PureIntrinsic));
    }
    return SplitVector::of_groups(results);
}

SplitVector ExtractLanes::split_lazy(const Call *op) {
    const int lanes = op->type.lanes();
    const Expr taken = op->args[1];
    const Expr other = op->args.size() == 3 ? op->args[2] : make_zero(op->type);
    const Expr condition = without_broadcast(op->args[0]);
    const bool per_lane = condition.type().is_vector();
    if (per_lane && is_harmless(taken) && is_harmless(other)) {
        return split(Select::make(condition, taken, other));
    }
    if (groups_of(lanes).size() == 1 && !per_lane) {
        const Expr test = whole(condition), then_value = closed_arm(taken);
        return in_order({if_then_else(test, then_value, closed_arm(other))});
    }

    const SplitVector tests = split_bound(condition);
    std::vector<Expr> holds, fails;
    for (int lane = 0; lane < tests.size(); lane++) {
        holds.push_back(scope().gather(tests, {lane, 1}));
        fails.push_back(scope().lets().bind(Not::make(holds.back())));
    }
    const std::vector<Expr> then_values = guarded_arm(taken, holds);
    const std::vector<Expr> else_values = guarded_arm(other, fails);
    std::vector<Expr> results;
    for (size_t i = 0; i < then_values.size(); i++) {
        results.push_back(if_then_else(holds[per_lane ? i : 0], then_values[i], else_values[i]));
    }
    return scope().bind(in_order(results));
}

/// An arm of one group, with its lets inside it.
Expr ExtractLanes::closed_arm(const Expr &arm) {
    GroupScope arm_scope;
    const ScopedValue<GroupScope *> enter(scope_, &arm_scope);
    const InnerScope inner(*this);
    const Expr value = whole(arm);
    return arm_scope.lets().wrap(value);
}

/// The groups of an arm: one for each lane if each has a condition of its own.
std::vector<Expr> ExtractLanes::guarded_arm(const Expr &arm, const std::vector<Expr> &conditions) {
    Bindings &outside = scope().lets();
    GroupScope arm_scope;
    const ScopedValue<GroupScope *> enter(scope_, &arm_scope);
    const ScopedValue<bool> masked(lane_by_lane_, lane_by_lane_ || conditions.size() > 1);
    const InnerScope inner(*this);
    const SplitVector value = split(arm);
    std::vector<Expr> results;
    for (const LaneLimits::Group &group : groups_of(value.size())) {
        results.push_back(arm_scope.gather(value, group));
    }
    hoist_guarded_lets(arm_scope.lets(), results, conditions, outside);
    return results;
}

SplitVector ExtractLanes::in_order(const std::vector<Expr> &groups) {
    SplitVector value = SplitVector::of_groups(groups);
    if (!keep_order_) {
        return value;
    }
    ordered_values_++;
    return scope().bind(value);
}

std::vector<LaneLimits::Group> ExtractLanes::groups_of(int lanes) const {
    return (lane_by_lane_ ? LaneLimits::up_to(1) : limits_).groups(lanes);
}

}  // namespace lanewise
