#include "audit/specialize.h"

#include <algorithm>
#include <set>
#include <unordered_set>

namespace lanewise::auditing {
namespace {

/// The nodes that may be analysed a second time for other constants. A tree of calls could
/// otherwise take exponential time.
constexpr size_t max_repeated_nodes = 400'000;

}  // namespace

/// Stops at a call that has not been analysed, and resumes there, so that nothing recurses.
class Program::Propagation {
public:
    Propagation(Program &program, Key key)
        : program_(program), key_(std::move(key)), function_(*key_.first),
          is_queued_(function_.nodes.size()) {
        program.budget_.spend(function_.nodes.size() + function_.edge_count);
        result_.function = &function_;
        result_.facts.resize(function_.nodes.size());
        result_.is_live_block.resize(function_.blocks.size());
        result_.is_live_edge.resize(function_.edge_count);
        result_.callees.resize(function_.callees.size());
        reach(0);
    }

    /// Returns what it needs next, or nothing once it has added its result to the program.
    std::optional<Key> advance() {
        for (settle(); !calls_.empty(); settle()) {
            const NodeId id = *calls_.begin();
            const Node &call = function_.nodes[id];
            Key key{function_.callees[call.detail], {}};
            program_.budget_.spend(call.operands.size());
            for (const NodeId operand : call.operands) {
                key.second.push_back(result_.facts[operand]);
            }
            if (std::all_of(key.second.begin(), key.second.end(),
                            [](const LatticeValue &fact) { return fact.is_reached(); })) {
                const Specialization *callee = program_.find(key);
                if (callee == nullptr) {
                    return key;
                }
                take_results(id, *callee);
            }
            calls_.erase(id);
        }
        finish();
        return std::nullopt;
    }

private:
    void settle() {
        while (!queue_.empty()) {
            const NodeId id = queue_.front();
            queue_.pop_front();
            if (id >= function_.nodes.size()) {
                follow(function_.blocks[id - function_.nodes.size()].edges[0]);
            } else {
                is_queued_[id] = false;
                visit(id);
            }
        }
    }

    void enqueue(NodeId id) {
        if (!is_queued_[id]) {
            is_queued_[id] = true;
            queue_.push_back(id);
        }
    }

    void reach(BlockId b) {
        const Block &block = function_.blocks[b];
        result_.is_live_block[b] = true;
        for (const NodeId id : block.nodes) {
            enqueue(id);
        }
        if (block.condition == none && !block.edges.empty()) {
            queue_.push_back(function_.nodes.size() + b);
        }
    }

    void follow(const Edge &edge) {
        if (result_.is_live_edge[function_.number_of(edge)]) {
            return;
        }
        result_.is_live_edge[function_.number_of(edge)] = true;
        if (!result_.is_live_block[edge.to]) {
            reach(edge.to);
        }
        for (const NodeId id : function_.blocks[edge.to].nodes) {
            if (function_.nodes[id].kind != Kind::Phi) {
                break;
            }
            changed_phis_.push_back({id, edge.position});
        }
        update_phis();
    }

    void visit(NodeId id) {
        const Node &node = function_.nodes[id];
        program_.budget_.spend(node.kind == Kind::Call ? 1 : node.operands.size() / 2);
        switch (node.kind) {
        case Kind::Phi:
        case Kind::Result:
            return;
        case Kind::Call:
            calls_.insert(id);
            return;
        case Kind::Branch:
            return branch(function_.blocks[node.block]);
        case Kind::Input:
            update(id, node.detail < key_.second.size() ? key_.second[node.detail]
                                                        : LatticeValue::unknown());
            break;
        default:
            update(id, evaluate(function_, node, result_.facts));
        }
        update_phis();
    }

    void branch(const Block &block) {
        const LatticeValue condition = result_.facts[block.condition];
        program_.budget_.spend(block.cases.size());
        if (condition.is_known()) {
            const auto match =
                std::find_if(block.cases.begin(), block.cases.end(),
                             [&](const auto &entry) { return entry.first == condition.value; });
            follow(block.edges[match == block.cases.end() ? 0 : match->second]);
        } else if (condition.is_reached()) {
            for (const Edge &edge : block.edges) {
                follow(edge);
            }
        }
    }

    void update(NodeId id, const LatticeValue &fact) {
        const LatticeValue joined = join(result_.facts[id], fact);
        if (joined != result_.facts[id]) {
            result_.facts[id] = joined;
            program_.budget_.spend(function_.uses[id].size());
            for (const Use &use : function_.uses[id]) {
                const Node &user = function_.nodes[use.user];
                if (user.kind == Kind::Phi) {
                    changed_phis_.push_back(use);
                } else if (result_.is_live_block[user.block]) {
                    enqueue(use.user);
                }
            }
        }
    }

    /// A phi takes in one operand at a time, since it may have thousands.
    void update_phis() {
        while (!changed_phis_.empty()) {
            const Use use = changed_phis_.back();
            changed_phis_.pop_back();
            const Node &phi = function_.nodes[use.user];
            LatticeValue fact = result_.facts[use.user];
            if (result_.is_live_operand(phi, use.position)) {
                fact = join(fact, result_.facts[phi.operands[use.position]]);
            }
            const bool has_selector =
                phi.operands.size() > function_.blocks[phi.block].predecessors.size();
            if (fact.is_reached() && has_selector) {
                fact.origins |= result_.facts[phi.operands.back()].origins &
                                (fact.is_known() ? from_given_spec : ~Origins{0});
            }
            update(use.user, fact);
        }
    }

    void take_results(NodeId call, const Specialization &callee) {
        result_.callees[function_.nodes[call].detail] = &callee;
        NodeId result = call + 1;
        for (const NodeId output : callee.function->outputs) {
            // A callee that loops for ever has no outputs.
            update(result++, callee.facts[output].is_reached() ? callee.facts[output]
                                                               : LatticeValue::unknown());
        }
        update_phis();
    }

    void finish() {
        for (BlockId b = 0; b < function_.blocks.size(); b++) {
            if (result_.is_live_block[b]) {
                const std::vector<NodeId> &nodes = function_.blocks[b].nodes;
                result_.live_nodes.insert(result_.live_nodes.end(), nodes.begin(), nodes.end());
            }
        }
        program_.by_key_[key_] = &program_.finished_.emplace_back(std::move(result_));
    }

    Program &program_;
    Key key_;
    const Function &function_;
    Specialization result_;

    /// Nodes, and numbers past them for the blocks whose only edge has yet to be followed.
    std::deque<NodeId> queue_;
    std::vector<bool> is_queued_;
    std::vector<Use> changed_phis_;

    /// Calls wait until their inputs have settled.
    std::set<NodeId> calls_;
};

Program::Program(const Function &entry_point, const LocalSize &local_size, Budget &budget)
    : local_size_(local_size), budget_(budget) {
    std::deque<Propagation> stack;
    stack.emplace_back(*this, Key{&entry_point, {}});
    while (!stack.empty()) {
        if (std::optional<Key> callee = stack.back().advance()) {
            stack.emplace_back(*this, std::move(*callee));
        } else {
            stack.pop_back();
        }
    }
    collect_used();
}

const Specialization *Program::find(Key &key) {
    if (const auto found = by_key_.find(key); found != by_key_.end()) {
        return found->second;
    }
    const auto other = by_key_.lower_bound({key.first, {}});
    if (other == by_key_.end() || other->first.first != key.first) {
        return nullptr;
    }
    if (repeated_nodes_ < max_repeated_nodes) {
        repeated_nodes_ += 32 + key.first->nodes.size();
        return nullptr;
    }
    for (LatticeValue &input : key.second) {
        dropped_constants_ |= input.is_known();
        input = LatticeValue::unknown();
    }
    const auto found = by_key_.find(key);
    return found == by_key_.end() ? nullptr : found->second;
}

void Program::collect_used() {
    std::unordered_set<const Specialization *> is_used{&finished_.back()};
    for (auto s = finished_.rbegin(); s != finished_.rend(); ++s) {
        if (is_used.count(&*s) != 0) {
            used_.push_back(&*s);
            is_used.insert(s->callees.begin(), s->callees.end());
        }
    }
    std::reverse(used_.begin(), used_.end());
}

}  // namespace lanewise::auditing
