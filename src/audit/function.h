// The form that the analyses read: a function as a graph of scalars in SSA, with no local memory.
#pragma once

#include "audit/graph.h"
#include "audit/lattice.h"

namespace lanewise::auditing {

using NodeId = uint32_t;
using BlockId = uint32_t;

/// The nodes of a value, one for each leaf of its type.
using Leaves = std::vector<NodeId>;

enum class Kind : uint8_t {
    // Values. `detail` is:
    Constant,      // an index into `facts`
    InvocationId,  // an index into `facts`
    Input,         // its place among the function's inputs
    Result,        // its place among the outputs of the nearest Call before it
    Copy,          // only while SSA is being built
    Phi,           // an operand for each predecessor, then perhaps the condition that picks one
    Select,        // of a condition and two values
    Mix,           // one of its operands or a part of one, in or out of a collapsed value
    Operation,     // what tells it from other operations on the same operands
    BlockVector,   // marks its operand as a component of a vector in a uniform or push block
    Varying,       // differs between invocations, whatever its operands
    BufferLoad,    // an index into `places`. The operand is the address.
    SharedLoad,    // the same

    // Effects, which have no value.
    BufferStore,     // an index into `places`
    SharedStore,     // the same. The operands of a scalar store are its address and its value.
    Barrier,         //
    Call,            // an index into `callees`. The operands are the callee's inputs.
    Branch,          // the operand is the condition
    ComponentIndex,  // the operands are an index, and the components that it picks from
    BufferIndex,     // the operands are the indices of an access chain
};

struct Node {
    Kind kind = Kind::Constant;
    Operation operation;
    uint32_t detail = 0;
    BlockId block = 0;
    const Instruction *instruction = nullptr;
    std::vector<NodeId> operands;
};

/// Memory that other invocations can reach.
struct Place {
    spv::StorageClass storage = spv::StorageClass::Function;
    Id variable = 0;         // zero if the pointer could be to any
    uint32_t member = none;  // of the block, if it is just one
    bool is_non_writable = false;
    bool is_volatile = false;
};

struct Edge {
    BlockId to = 0;
    uint32_t position = 0;  // among the predecessors of `to`
};

struct Block {
    /// Phis come first.
    std::vector<NodeId> nodes;
    std::vector<BlockId> predecessors;

    /// Each successor once. The first is taken unless `cases` has the condition's value.
    std::vector<Edge> edges;
    std::vector<std::pair<uint64_t, uint32_t>> cases;  // a value, and an index into `edges`
    NodeId condition = none;

    /// Of the construct that starts here, if that block can be reached.
    BlockId merge = none;
    bool is_loop_header = false;

    /// Edges are numbered by their target: this plus the position.
    uint32_t first_incoming = 0;
};

/// A variable that a function shares with its caller: its leaves are inputs, and those that the
/// function may write are outputs.
struct Reference {
    Id variable = 0;            // a private variable, or a parameter that is a pointer
    uint32_t parameter = none;  // the place of that parameter
    std::vector<bool> is_written;
};

struct Use {
    NodeId user = 0;
    uint32_t position = 0;
};

struct Function {
    const Instruction *definition = nullptr;

    /// In reverse postorder. The first holds constants and inputs, and the last is the only exit.
    std::vector<Block> blocks;
    std::vector<Node> nodes;
    std::vector<std::vector<Use>> uses;
    uint32_t edge_count = 0;

    std::vector<LatticeValue> facts;
    std::vector<Place> places;
    std::unordered_map<NodeId, std::pair<spv::BuiltIn, uint32_t>> built_ins;  // and a component
    std::vector<const Function *> callees;

    /// The inputs are the leaves of the parameters that are passed by value, then of these.
    std::vector<Reference> references;

    /// Whether it reached OpUnreachable, the leaves of the result, then the written leaves.
    std::vector<NodeId> outputs;
    bool may_stop = false;

    BlockId exit() const { return blocks.size() - 1; }
    uint32_t number_of(const Edge &edge) const {
        return blocks[edge.to].first_incoming + edge.position;
    }
};

/// The fact about a value that is not an Input, a Result or a Phi, given those about its operands.
LatticeValue evaluate(const Function &function, const Node &node,
                      const std::vector<LatticeValue> &facts);

}  // namespace lanewise::auditing
