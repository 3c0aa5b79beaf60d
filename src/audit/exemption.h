#pragma once

#include "audit/specialize.h"

namespace lanewise::auditing {

/// A proof that a node is uniform although an operand of it is not. It holds as long as all of
/// `values` are uniform, and all of `blocks` are reached by the whole workgroup or by none of it.
struct Exemption {
    std::vector<NodeId> values;
    std::vector<BlockId> blocks;
};

/// A specialization, with what the proofs need to know about it.
struct NumberedValues {
    const Specialization &s;
    const std::vector<NodeId> &numbers;

    /// The node that stands for all with the value of that operand.
    NodeId operand(NodeId id, size_t position) const {
        return numbers[s.node(id).operands[position]];
    }

    std::optional<uint64_t> constant(NodeId id) const {
        return s.facts[id].is_known() ? std::optional(s.facts[id].value) : std::nullopt;
    }

    bool is_built_in(NodeId id, spv::BuiltIn which) const {
        const auto found = s.function->built_ins.find(id);
        return found != s.function->built_ins.end() && found->second.first == which;
    }

    /// What a variable of a loop starts with, and what each turn leaves in it.
    struct Recurrence {
        NodeId first = 0;
        NodeId next = 0;
        BlockId preheader = 0;
        BlockId latch = 0;
    };

    std::optional<Recurrence> recurrence(NodeId id) const {
        const Node &phi = s.node(id);
        const std::vector<BlockId> &from = s.function->blocks[phi.block].predecessors;
        // Predecessors are in reverse postorder, so the back edge is the last.
        if (phi.kind != Kind::Phi || from.size() != 2 || from[1] < phi.block ||
            !s.is_live_operand(phi, 1)) {
            return std::nullopt;
        }
        return Recurrence{operand(id, 0), operand(id, 1), from[0], from[1]};
    }
};

}  // namespace lanewise::auditing
