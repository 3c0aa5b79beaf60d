#include "audit/memory.h"

#include <algorithm>

namespace lanewise::auditing {
namespace {

constexpr size_t forwards = 0;
constexpr size_t backwards = 1;

/// Pointers of different classes are taken not to alias, apart from these.
spv::StorageClass alias_class(const Place &place) {
    return place.storage == spv::StorageClass::Uniform ? spv::StorageClass::StorageBuffer
                                                       : place.storage;
}

}  // namespace

WrittenBuffers::WrittenBuffers(const Module &module, const Program &program) : module_(module) {
    for (const Specialization *s : program.specializations()) {
        for (const NodeId id : s->live_nodes) {
            if (s->node(id).kind != Kind::BufferStore) {
                continue;
            }
            const Place &place = s->function->places[s->node(id).detail];
            written_.insert(alias_class(place));
            if (place.variable == 0) {
                written_anywhere_.insert(alias_class(place));
            } else {
                members_[binding_of(place.variable)][place.variable].insert(place.member);
            }
        }
    }
}

WrittenBuffers::Binding WrittenBuffers::binding_of(Id variable) const {
    return {module_.decoration(variable, spv::Decoration::DescriptorSet).value_or(none),
            module_.decoration(variable, spv::Decoration::Binding).value_or(variable)};
}

bool WrittenBuffers::may_change(const Place &place) const {
    if (place.is_volatile) {
        return true;
    }
    const auto &classes = place.variable == 0 ? written_ : written_anywhere_;
    if (!place.is_non_writable && classes.count(alias_class(place)) != 0) {
        return true;
    }
    const auto binding = members_.find(binding_of(place.variable));
    if (binding == members_.end()) {
        return false;
    }
    const auto &[variable, members] = *binding->second.begin();
    return binding->second.size() > 1 || variable != place.variable || place.member == none ||
           members.count(place.member) != 0 || members.count(none) != 0;
}

SharedRaces::SharedRaces(const Module &module, const Program &program, Budget &budget) {
    for (const Specialization *s : program.specializations()) {
        for (const Place &place : s->function->places) {
            // Blocks of shared memory with an explicit layout all start at one address.
            if (place.storage == spv::StorageClass::Workgroup && place.variable != 0 &&
                !module.decoration(place.variable, spv::Decoration::Aliased)) {
                bits_.emplace(place.variable, SharedSet{1} << bits_.size() % 63);
            }
        }
    }
    for (const Specialization *s : program.specializations()) {
        summarize(*s, budget);
    }
}

SharedSet SharedRaces::set_of(const Place &place) const {
    const auto found = bits_.find(place.variable);
    return found == bits_.end() ? ~callers_stores : found->second;
}

void SharedRaces::summarize(const Specialization &s, Budget &budget) {
    Summary &summary = summaries_[&s];
    for (const NodeId id : s.live_nodes) {
        const Node &node = s.node(id);
        if (node.kind == Kind::SharedLoad) {
            summary.loaded |= set_of(s.function->places[node.detail]);
        } else if (node.kind == Kind::Call && s.callees[node.detail] != nullptr) {
            summary.loaded |= summaries_.at(s.callees[node.detail]).loaded;
        }
    }
    const Graph successors = live_successors(s);
    sweep(s, successors, forwards, budget);
    sweep(s, reversed(successors), backwards, budget);
}

SharedSet SharedRaces::pass(const Specialization &s, NodeId id, size_t direction,
                            SharedSet stores) const {
    const Node &node = s.node(id);
    if (node.kind == Kind::SharedStore) {
        return stores | set_of(s.function->places[node.detail]);
    }
    if (node.kind == Kind::Call && s.callees[node.detail] != nullptr) {
        const SharedSet leaving = summaries_.at(s.callees[node.detail]).leaving[direction];
        return (leaving & ~callers_stores) | ((leaving & callers_stores) != 0 ? stores : 0);
    }
    return node.kind == Kind::Barrier ? 0 : stores;
}

void SharedRaces::sweep(const Specialization &s, const Graph &graph, size_t direction,
                        Budget &budget) {
    const Function &function = *s.function;
    Summary &summary = summaries_.at(&s);

    // Blocks are taken in this direction's order, so that few are taken twice.
    const auto flip = [&](uint32_t b) { return direction == forwards ? b : function.exit() - b; };
    std::set<uint32_t> pending;
    for (BlockId b = 0; b < function.blocks.size(); b++) {
        if (s.is_live_block[b]) {
            pending.insert(flip(b));
        }
    }
    std::vector<SharedSet> entering(function.blocks.size());
    entering[flip(0)] = callers_stores;

    while (!pending.empty()) {
        const BlockId b = flip(*pending.begin());
        pending.erase(pending.begin());
        const std::vector<NodeId> &nodes = function.blocks[b].nodes;
        budget.spend(1 + nodes.size() / 4 + graph[b].size() / 4);
        SharedSet stores = entering[b];
        for (size_t i = 0; i < nodes.size(); i++) {
            const NodeId id = nodes[direction == forwards ? i : nodes.size() - 1 - i];
            if (s.node(id).kind == Kind::SharedLoad || s.node(id).kind == Kind::Call) {
                summary.around[id][direction] = stores;
            }
            stores = pass(s, id, direction, stores);
        }
        if (b == flip(function.exit())) {
            summary.leaving[direction] = stores;
        }
        for (const BlockId next : graph[b]) {
            if ((stores & ~entering[next]) != 0) {
                entering[next] |= stores;
                pending.insert(flip(next));
            }
        }
    }
}

SharedRaces::Stores SharedRaces::around(const Specialization &s, NodeId id,
                                        const Stores &around_function) const {
    const Node &node = s.node(id);
    const SharedSet loaded = node.kind == Kind::Call ? summaries_.at(s.callees[node.detail]).loaded
                                                     : set_of(s.function->places[node.detail]);
    Stores stores = summaries_.at(&s).around.at(id);
    for (const size_t direction : {forwards, backwards}) {
        if ((stores[direction] & callers_stores) != 0) {
            stores[direction] |= around_function[direction];
        }
        stores[direction] &= loaded;
    }
    return stores;
}

}  // namespace lanewise::auditing
