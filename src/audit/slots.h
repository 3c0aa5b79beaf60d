#pragma once

#include "audit/values.h"

namespace lanewise::auditing {

/// Turns the leaves of a function's variables, its slots, into SSA values. Each block's reads and
/// writes have to come together and in order.
class Slots {
public:
    explicit Slots(ValueBuilder &builder) : builder_(builder) {}

    /// Adds a slot for each of these values, and returns the first.
    uint32_t add(const Leaves &initial);

    NodeId read(uint32_t slot);
    void write(uint32_t slot, NodeId value);
    bool is_written(uint32_t slot) const { return !slots_[slot].writes.empty(); }

    /// Adds phis, and replaces each read by the value that reaches it.
    void resolve(const DominatorTree &dominators);

private:
    struct Access {
        BlockId block = 0;
        NodeId node = 0;
    };
    struct Slot {
        NodeId initial = 0;
        std::vector<Access> reads;   // of the value that a block starts with
        std::vector<Access> writes;  // of the value that it ends with
    };
    struct Binding {
        uint32_t slot = 0;
        NodeId node = 0;
    };
    using Bindings = std::vector<std::vector<Binding>>;  // for each block

    Graph dominance_frontiers(const DominatorTree &dominators);
    Bindings place_phis(const DominatorTree &dominators);
    void rename(const DominatorTree &dominators, const Bindings &phis);
    void remove_copies();

    ValueBuilder &builder_;
    std::vector<Slot> slots_;
};

}  // namespace lanewise::auditing
