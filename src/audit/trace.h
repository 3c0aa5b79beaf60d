#pragma once

#include "audit/memory.h"

#include <memory>

namespace lanewise::auditing {

/// A property that starts at some values and spreads to what is computed from them.
enum class Taint {
    /// It may differ between the invocations of a workgroup.
    Divergent,

    /// It is a copy of a component of a vector in a uniform or push-constant block.
    FromBlockVector,

    /// It is a sum with a term that is a product with a negative constant.
    NegativeTerm,

    /// It is computed in any way from such a product, whose constant is too small to be a hash's.
    NegativeStride,
};

/// A node of some function.
struct Cause {
    const Function *function = nullptr;
    NodeId id = 0;

    /// For a product, the place of the negative constant among its operands.
    uint32_t operand = 0;

    explicit operator bool() const { return function != nullptr; }
    const Node &node() const { return function->nodes[id]; }
};

/// Where a taint goes in a specialization, when certain of its inputs have it.
struct Trace {
    const Specialization *specialization = nullptr;

    /// For each node that has the taint: where it started, or an Input of this function.
    std::vector<Cause> causes;
    std::vector<const Trace *> callees;

    /// For each block that only some invocations may reach, the block whose branch decides that.
    std::vector<BlockId> deciders;
};

/// The operand of a multiplication that is a negative constant, or `none`.
NodeId negative_factor(const Specialization &s, NodeId id);

/// Traces each function once for each pattern of inputs that its calls have.
class Tracer {
public:
    Tracer(const Module &module, const Program &program, Budget &budget, Taint taint);

    const Trace &entry_point() const { return finished_.back(); }

private:
    class Spread;
    using Key = std::tuple<const Specialization *, std::vector<bool>, SharedRaces::Stores>;

    /// What only divergence needs.
    struct Shape {
        Shape(const Specialization &s, const WrittenBuffers &buffers)
            : flow(s), numbers(number_values(
                           s, [&](const Place &place) { return buffers.may_change(place); })) {}
        Flow flow;
        std::vector<NodeId> numbers;
    };

    const Program &program_;
    Budget &budget_;
    Taint taint_;
    std::optional<WrittenBuffers> buffers_;
    std::optional<SharedRaces> races_;
    std::unordered_map<const Specialization *, Shape> shapes_;

    std::deque<Trace> finished_;
    std::map<Key, const Trace *> by_key_;
};

}  // namespace lanewise::auditing
