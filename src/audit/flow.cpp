#include "audit/flow.h"

#include <numeric>
#include <unordered_set>

namespace lanewise::auditing {
namespace {

/// The one value that all of a phi's live operands have, apart from the phi itself, or `none`.
NodeId only_operand(const Specialization &s, NodeId phi, const std::vector<NodeId> &numbers) {
    NodeId only = none;
    const Node &node = s.node(phi);
    for (uint32_t k = 0; k < node.operands.size(); k++) {
        const NodeId operand = numbers[node.operands[k]];
        if (s.is_live_operand(node, k) && operand != phi) {
            if (only != none && only != operand) {
                return none;
            }
            only = operand;
        }
    }
    return only;
}

/// The operand that a phi or a select always yields, or `none`.
NodeId forwarded(const Specialization &s, NodeId id, const std::vector<NodeId> &numbers) {
    const Node &node = s.node(id);
    if (node.kind == Kind::Phi) {
        return only_operand(s, id, numbers);
    }
    if (node.kind != Kind::Select) {
        return none;
    }
    const LatticeValue &condition = s.facts[node.operands[0]];
    if (condition.is_known() || numbers[node.operands[1]] == numbers[node.operands[2]]) {
        return numbers[node.operands[condition.value != 0 ? 1 : 2]];
    }
    return none;
}

/// Hashes and compares nodes by what they compute.
struct SameComputation {
    const Specialization &s;
    const std::vector<NodeId> &numbers;

    static auto label(const Node &node) {
        return std::tuple(node.kind, node.operation.op, node.operation.extended,
                          node.kind == Kind::BufferLoad ? 0 : node.detail, node.instruction->type,
                          node.operands.size());
    }

    size_t operator()(NodeId id) const {
        const Node &node = s.node(id);
        size_t hash = static_cast<size_t>(node.operation.op) * 65599 + std::get<3>(label(node));
        for (const NodeId operand : node.operands) {
            hash = hash * 1000003 + numbers[operand];
        }
        return hash;
    }

    bool operator()(NodeId a, NodeId b) const {
        const Node &x = s.node(a);
        const Node &y = s.node(b);
        return label(x) == label(y) &&
               std::equal(x.operands.begin(), x.operands.end(), y.operands.begin(),
                          [&](NodeId p, NodeId q) { return numbers[p] == numbers[q]; });
    }
};

}  // namespace

Graph live_successors(const Specialization &specialization) {
    const Function &function = *specialization.function;
    Graph successors(function.blocks.size());
    for (BlockId b = 0; b < function.exit(); b++) {
        for (const Edge &edge : function.blocks[b].edges) {
            if (specialization.is_live_edge[function.number_of(edge)]) {
                successors[b].push_back(edge.to);
            }
        }
    }
    return successors;
}

Flow::Flow(const Specialization &specialization)
    : successors(live_successors(specialization)), structure(successors) {
    const Function &function = *specialization.function;
    for (BlockId b = 0; b < function.exit(); b++) {
        const Block &block = function.blocks[b];
        if (!specialization.is_live_block[b]) {
            continue;
        }
        if (block.merge != none && specialization.is_live_block[block.merge]) {
            structure[b].push_back(block.merge);
        } else if (block.is_loop_header) {
            structure[b].push_back(function.exit());
        }
    }
    post_dominators = DominatorTree(reversed(structure), function.exit());
}

std::vector<Origins> find_guards(const Specialization &specialization, Budget &budget) {
    const std::vector<Block> &blocks = specialization.function->blocks;
    const Flow flow(specialization);
    std::vector<Origins> conditions(blocks.size());
    Origins all = 0;
    for (BlockId b = 0; b < blocks.size(); b++) {
        if (flow.successors[b].size() > 1) {
            all |= conditions[b] = specialization.facts[blocks[b].condition].origins;
        }
    }

    std::vector<Origins> guards(blocks.size());
    for (int i = 0; i < missing_spec_bits; i++) {
        const Origins bit = Origins{1} << i;
        if ((all & bit) == 0) {
            continue;
        }
        budget.spend(blocks.size() / 4);
        Regions regions(flow.structure, flow.post_dominators);
        for (BlockId b = 0; b < blocks.size(); b++) {
            if ((conditions[b] & bit) != 0) {
                for (const BlockId guarded : regions.mark(b)) {
                    guards[guarded] |= bit;
                }
            }
        }
    }
    return guards;
}

std::vector<NodeId> number_values(const Specialization &s,
                                  const std::function<bool(const Place &)> &may_change) {
    std::vector<NodeId> numbers(s.facts.size());
    std::iota(numbers.begin(), numbers.end(), 0);

    // This first pass lets a loop's phi see through the dead branches of its body.
    for (const NodeId id : s.live_nodes) {
        if (const NodeId operand = forwarded(s, id, numbers); operand != none) {
            numbers[id] = operand;
        }
    }

    std::unordered_map<uint64_t, NodeId> constants;
    std::map<std::pair<spv::BuiltIn, uint32_t>, NodeId> ids;
    const SameComputation same{s, numbers};
    std::unordered_set<NodeId, SameComputation, SameComputation> computed(numbers.size(), same,
                                                                          same);
    for (const NodeId id : s.live_nodes) {
        const Kind kind = s.node(id).kind;
        if (s.facts[id].is_known()) {
            numbers[id] = constants.emplace(s.facts[id].value, id).first->second;
        } else if (const NodeId operand = forwarded(s, id, numbers); operand != none) {
            numbers[id] = operand;
        } else if (kind == Kind::BlockVector) {
            numbers[id] = numbers[s.node(id).operands[0]];
        } else if (kind == Kind::InvocationId) {
            numbers[id] = ids.emplace(s.function->built_ins.at(id), id).first->second;
        } else if (kind == Kind::Operation || kind == Kind::Select ||
                   (kind == Kind::BufferLoad &&
                    !may_change(s.function->places[s.node(id).detail]))) {
            numbers[id] = *computed.insert(id).first;
        }
    }
    return numbers;
}

}  // namespace lanewise::auditing
