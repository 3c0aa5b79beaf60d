#pragma once

#include "audit/function.h"
#include "audit/types.h"

namespace lanewise::auditing {

/// Adds the nodes of instructions that touch neither memory nor control flow.
class ValueBuilder {
public:
    ValueBuilder(const Module &module, const Types &types, Budget &budget, Function &function)
        : module(module), types(types), budget(budget), function(function) {}
    virtual ~ValueBuilder() = default;

    /// Has as many leaves as the id's type.
    virtual const Leaves &value(Id id) = 0;
    NodeId scalar(Id id) { return value(id)[0]; }

    /// The value of `instruction`, which is `op` or the OpSpecConstantOp for it.
    Leaves compute(Op op);

    NodeId add(Kind kind, std::vector<NodeId> operands = {}, uint32_t detail = 0);
    NodeId add(const Operation &operation, std::vector<NodeId> operands, uint32_t detail = 0);
    NodeId add_to(BlockId target, Kind kind, std::vector<NodeId> operands, uint32_t detail);
    NodeId constant(const LatticeValue &fact);
    NodeId literal(uint64_t value);
    NodeId undefined();
    NodeId equals(NodeId index, uint64_t value);
    NodeId select(NodeId condition, NodeId if_true, NodeId if_false);

    /// Returns the callee's outputs.
    Leaves call(const Function &callee, Leaves inputs);

    /// Distinct leaves that each depend on `whole`.
    Leaves parts_of(NodeId whole, const Type &type);

    /// Leaves of `type` that may each be any of `sources`.
    Leaves mix(const std::vector<NodeId> &sources, const Type &type);

    void note_component_index(NodeId index, Leaves components);

    const Module &module;
    const Types &types;
    Budget &budget;
    Function &function;

    /// Where nodes are added, and for what.
    BlockId block = 0;
    const Instruction *instruction = nullptr;

private:
    struct Part {
        uint32_t first_leaf = 0;
        bool is_in_collapsed = false;
    };

    Part locate(Id composite);
    Leaves all_operands(size_t first = 0);
    Leaves construct(const Type &type);
    Leaves extract(const Type &type);
    Leaves insert();
    Leaves shuffle();
    Leaves bitcast(const Type &type);
    Leaves extract_dynamic();
    Leaves insert_dynamic();
    Leaves reduce(Op op);
    Leaves by_component(Op op, const Type &type);

    std::unordered_map<uint64_t, NodeId> literals_;
    NodeId undefined_ = none;
};

}  // namespace lanewise::auditing
