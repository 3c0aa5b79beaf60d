#pragma once

#include "audit/function.h"

#include <deque>

namespace lanewise::auditing {

/// A function under the constants that some of its calls pass.
struct Specialization {
    const Function *function = nullptr;
    std::vector<LatticeValue> facts;
    std::vector<bool> is_live_block;
    std::vector<bool> is_live_edge;

    /// Null for a call that never runs.
    std::vector<const Specialization *> callees;

    /// The nodes of the live blocks, in order.
    std::vector<NodeId> live_nodes;

    const Node &node(NodeId id) const { return function->nodes[id]; }

    /// Whether a phi may take its value from that operand.
    bool is_live_operand(const Node &phi, uint32_t position) const {
        const Block &block = function->blocks[phi.block];
        return position < block.predecessors.size() &&
               is_live_edge[block.first_incoming + position];
    }
};

using LocalSize = std::array<LatticeValue, 3>;

/// Sparse conditional constant propagation, from an entry point through each call.
class Program {
public:
    Program(const Function &entry_point, const LocalSize &local_size, Budget &budget);

    const LocalSize &local_size() const { return local_size_; }

    /// Those that can run. Callees come first, so the entry point is the last.
    const std::vector<const Specialization *> &specializations() const { return used_; }

    /// Whether there were too many calls to follow the constants of each.
    bool dropped_constants() const { return dropped_constants_; }

private:
    class Propagation;
    using Key = std::pair<const Function *, std::vector<LatticeValue>>;

    /// Null if `key`, which this may make less specific, has yet to be analysed.
    const Specialization *find(Key &key);
    void collect_used();

    LocalSize local_size_;
    Budget &budget_;
    std::deque<Specialization> finished_;
    std::map<Key, const Specialization *> by_key_;
    std::vector<const Specialization *> used_;

    size_t repeated_nodes_ = 0;
    bool dropped_constants_ = false;
};

}  // namespace lanewise::auditing
