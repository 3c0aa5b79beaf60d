#include "audit/slots.h"

#include <algorithm>

namespace lanewise::auditing {

uint32_t Slots::add(const Leaves &initial) {
    builder_.budget.spend(initial.size());
    for (const NodeId value : initial) {
        slots_.push_back({value, {}, {}});
    }
    return slots_.size() - initial.size();
}

NodeId Slots::read(uint32_t slot) {
    builder_.budget.spend(1);
    Slot &s = slots_[slot];
    if (!s.writes.empty() && s.writes.back().block == builder_.block) {
        return s.writes.back().node;
    }
    if (s.reads.empty() || s.reads.back().block != builder_.block) {
        s.reads.push_back({builder_.block, builder_.add(Kind::Copy, {none})});
    }
    return s.reads.back().node;
}

void Slots::write(uint32_t slot, NodeId value) {
    builder_.budget.spend(1);
    std::vector<Access> &writes = slots_[slot].writes;
    if (writes.empty() || writes.back().block != builder_.block) {
        writes.push_back({builder_.block, value});
    }
    writes.back().node = value;
}

void Slots::resolve(const DominatorTree &dominators) {
    rename(dominators, place_phis(dominators));
    remove_copies();
}

Graph Slots::dominance_frontiers(const DominatorTree &dominators) {
    const std::vector<Block> &blocks = builder_.function.blocks;
    Graph frontiers(blocks.size());
    for (BlockId join = 0; join < blocks.size(); join++) {
        for (BlockId b : blocks[join].predecessors) {
            while (b != dominators.parent(join) &&
                   (frontiers[b].empty() || frontiers[b].back() != join)) {
                builder_.budget.spend(1);
                frontiers[b].push_back(join);
                b = dominators.parent(b);
            }
        }
    }
    return frontiers;
}

Slots::Bindings Slots::place_phis(const DominatorTree &dominators) {
    const Function &function = builder_.function;
    const Graph frontiers = dominance_frontiers(dominators);
    Bindings phis(function.blocks.size());
    for (uint32_t s = 0; s < slots_.size(); s++) {
        const Slot &slot = slots_[s];
        if (slot.reads.empty() || slot.writes.empty()) {
            continue;
        }
        // Most variables get a value before all their reads, and are dead outside what that
        // dominates. Without this, each would have a phi at each enclosing loop and its exit.
        BlockId scope = slot.writes[0].block;
        const auto is_in_scope = [&](BlockId b) {
            return b != scope && dominators.dominates(scope, b);
        };
        if (!std::all_of(slot.reads.begin(), slot.reads.end(),
                         [&](const Access &read) { return is_in_scope(read.block); })) {
            scope = 0;
        }
        const bool is_output = slot.reads.back().block == function.exit();

        std::vector<BlockId> pending;
        for (const Access &write : slot.writes) {
            pending.push_back(write.block);
        }
        while (!pending.empty()) {
            const std::vector<BlockId> &frontier = frontiers[pending.back()];
            pending.pop_back();
            builder_.budget.spend(frontier.size());
            for (const BlockId join : frontier) {
                if (is_in_scope(join) && (is_output || join != function.exit()) &&
                    (phis[join].empty() || phis[join].back().slot != s)) {
                    const Leaves operands(function.blocks[join].predecessors.size(), none);
                    phis[join].push_back({s, builder_.add_to(join, Kind::Phi, operands, 0)});
                    pending.push_back(join);
                }
            }
        }
    }
    return phis;
}

void Slots::rename(const DominatorTree &dominators, const Bindings &phis) {
    Function &function = builder_.function;
    Bindings reads(function.blocks.size());
    Bindings writes(function.blocks.size());
    std::vector<std::vector<Access>> definitions;  // of each slot, along the tree's current path
    for (uint32_t s = 0; s < slots_.size(); s++) {
        for (const Access &read : slots_[s].reads) {
            reads[read.block].push_back({s, read.node});
        }
        for (const Access &write : slots_[s].writes) {
            writes[write.block].push_back({s, write.node});
        }
        definitions.push_back({{0, slots_[s].initial}});
    }

    for (const BlockId b : dominators.order()) {
        const auto current = [&](uint32_t slot) -> std::vector<Access> & {
            std::vector<Access> &stack = definitions[slot];
            while (!dominators.dominates(stack.back().block, b)) {
                stack.pop_back();
            }
            return stack;
        };
        for (const Binding &phi : phis[b]) {
            current(phi.slot).push_back({b, phi.node});
        }
        for (const Binding &read : reads[b]) {
            // What it copies is in a dominator, so it has been resolved.
            const NodeId value = current(read.slot).back().node;
            const Node &source = function.nodes[value];
            function.nodes[read.node].operands[0] =
                source.kind == Kind::Copy ? source.operands[0] : value;
        }
        for (const Binding &write : writes[b]) {
            current(write.slot).push_back({b, write.node});
        }
        for (const Edge &edge : function.blocks[b].edges) {
            for (const Binding &phi : phis[edge.to]) {
                function.nodes[phi.node].operands[edge.position] = current(phi.slot).back().node;
            }
        }
    }
}

void Slots::remove_copies() {
    Function &function = builder_.function;
    const auto is = [&](Kind kind) {
        return [&function, kind](NodeId id) { return function.nodes[id].kind == kind; };
    };
    const auto forward = [&](NodeId &id) {
        if (id != none && is(Kind::Copy)(id)) {
            id = function.nodes[id].operands[0];
        }
    };
    for (Node &node : function.nodes) {
        std::for_each(node.operands.begin(), node.operands.end(), forward);
    }
    std::for_each(function.outputs.begin(), function.outputs.end(), forward);
    for (Block &block : function.blocks) {
        forward(block.condition);
        std::vector<NodeId> &nodes = block.nodes;
        nodes.erase(std::remove_if(nodes.begin(), nodes.end(), is(Kind::Copy)), nodes.end());
        std::stable_partition(nodes.begin(), nodes.end(), is(Kind::Phi));
    }
}

}  // namespace lanewise::auditing
