#include "legalize/split_vector.h"

#include "ir/errors.h"
#include "legalize/shuffle_plan.h"

#include <algorithm>

namespace lanewise {
namespace {

Expr times(const Expr &e, int factor) {
    if (const auto value = as_const_int(e)) {
        return make_const(e.type(), static_cast<int64_t>(static_cast<uint64_t>(*value) * factor));
    }
    return factor == 1 ? e : Mul::make(e, make_const(e.type(), factor));
}

bool same_group(const Expr &a, const Expr &b) {
    return a.same_as(b) || (is_trivial(a) && equal(a, b));
}

}  // namespace

SplitVector SplitVector::of_groups(const std::vector<Expr> &groups) {
    std::vector<Lane> lanes;
    bool bound = true;
    for (const Expr &group : groups) {
        const bool trivial = is_trivial(group);
        const auto *broadcast = trivial ? group.as<Broadcast>() : nullptr;
        for (int i = 0; i < group.type().lanes(); i++) {
            lanes.push_back(broadcast ? Lane{broadcast->value, 0} : Lane{group, i});
        }
        bound &= trivial;
    }
    return {std::move(lanes), bound};
}

SplitVector GroupScope::bind(const SplitVector &vector, const std::string &name_hint) {
    if (vector.is_bound()) {
        return vector;
    }
    std::vector<SplitVector::Lane> lanes = vector.lanes();
    Expr bound;
    for (SplitVector::Lane &lane : lanes) {
        if (lane.index == 0) {
            bound = bind_group(lane.group, name_hint);
        }
        lane.group = bound;
    }
    return SplitVector::of_lanes(std::move(lanes));
}

Expr GroupScope::bind_group(const Expr &group, const std::string &name_hint) {
    // A Ramp stays in sight, or an access through it would look like a gather.
    if (const auto *ramp = group.as<Ramp>()) {
        const Expr base = lets_.bind(ramp->base, name_hint);
        return Ramp::make(base, lets_.bind(ramp->stride, name_hint), ramp->lanes);
    }
    return lets_.bind(group, name_hint);
}

Expr GroupScope::gather(const SplitVector &vector, LaneLimits::Group lanes) {
    std::vector<Expr> groups;
    std::vector<int> widths;
    std::vector<LanePick> picks;
    for (int i = lanes.first; i < lanes.first + lanes.count; i++) {
        const SplitVector::Lane &lane = vector.lanes()[i];
        const auto known = std::find_if(groups.rbegin(), groups.rend(), [&](const Expr &group) {
            return same_group(group, lane.group);
        });
        if (known != groups.rend()) {
            picks.push_back({static_cast<int>(groups.rend() - known) - 1, lane.index});
            continue;
        }
        picks.push_back({static_cast<int>(groups.size()), lane.index});
        groups.push_back(lane.group);
        widths.push_back(lane.group.type().lanes());
    }

    const ShufflePlan plan = plan_shuffle(picks, widths);
    if (plan.kind == ShufflePlan::Kind::Identity) {
        return groups[0];
    }
    if (!std::all_of(groups.begin(), groups.end(), is_trivial)) {
        internal_error("a shuffle would repeat the work of {}", groups[0]);
    }
    if (plan.kind == ShufflePlan::Kind::Broadcast) {
        return Broadcast::make(gather(vector, {lanes.first, 1}), lanes.count);
    }
    const auto *ramp = groups[0].as<Ramp>();
    if (const std::optional<int> stride = plan.stride(); ramp && stride) {
        const Expr base = ramp_lane(ramp->base, ramp->stride, plan.indices[0]);
        return lanes.count == 1
                   ? base
                   : Ramp::make(base, lets_.bind(times(ramp->stride, *stride)), lanes.count);
    }
    return shuffle(groups, plan.indices);
}

Expr GroupScope::ramp_lane(const Expr &base, const Expr &stride, int lane) {
    if (lane == 0) {
        return base;
    }
    const Expr offset = times(stride, lane);
    const auto constant_base = as_const_int(base), constant_offset = as_const_int(offset);
    if (constant_base && constant_offset) {
        const uint64_t sum = static_cast<uint64_t>(*constant_base) + *constant_offset;
        return make_const(base.type(), static_cast<int64_t>(sum));
    }
    return lets_.bind(Add::make(base, offset));
}

Expr GroupScope::shuffle(const std::vector<Expr> &sources, const std::vector<int> &indices) {
    std::vector<const IRNode *> nodes(sources.size());
    std::transform(sources.begin(), sources.end(), nodes.begin(),
                   [](const Expr &source) { return source.get(); });
    MadeShuffle &made = shuffles_[{std::move(nodes), indices}];
    if (!made.variable.defined()) {
        made = {sources, lets_.bind(Shuffle::make(sources, indices), "shuffle")};
    }
    return made.variable;
}

}  // namespace lanewise
