#include "audit/lower.h"

#include "audit/blocks.h"
#include "audit/side_effects.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

namespace lanewise::auditing {
namespace {

/// Null for a function that is waiting for its callees.
using Lowered = std::unordered_map<Id, const Function *>;

class FunctionLowering : private ValueBuilder {
public:
    FunctionLowering(const Module &module, const Types &types, Budget &budget, Function &function,
                     Constants &constants, const Lowered &lowered, bool is_entry_point)
        : ValueBuilder(module, types, budget, function), constants_(constants), lowered_(lowered),
          slots_(*this), accesses_(*this, slots_, constants, is_entry_point),
          side_effects_(
              *this, accesses_, [this](Id id) { return lowered_function(id); },
              [this](Id id) { return is_in_scope(id); }) {}

    void run() {
        instruction = function.definition;
        sources_ = build_blocks(function, [&](Id callee) { return lowered_.at(callee)->may_stop; });
        Graph successors(function.blocks.size());
        for (BlockId b = 0; b < function.blocks.size(); b++) {
            for (const Edge &edge : function.blocks[b].edges) {
                successors[b].push_back(edge.to);
            }
        }
        dominators_ = DominatorTree(successors, 0);

        declare_interface();
        for (block = 1; block < function.exit(); block++) {
            const BlockSource &source = sources_[block];
            for (instruction = source.first; instruction <= source.last; instruction++) {
                lower_instruction();
            }
        }
        instruction = function.definition;
        read_outputs();
        complete_phis();
        slots_.resolve(dominators_);
        find_uses();
    }

private:
    struct Value {
        Leaves leaves;
        BlockId block = 0;
    };

    const Leaves &value(Id id) override {
        auto found = values_.find(id);
        if (found == values_.end()) {
            found = values_.emplace(id, Value{global_value(id), 0}).first;
        }
        instruction->require(dominators_.dominates(found->second.block, block),
                             "uses a value whose definition does not dominate it");
        return found->second.leaves;
    }

    Leaves global_value(Id id) {
        const Instruction &definition = module.definition(id);
        instruction->require(definition.function == 0,
                             "uses a value whose definition does not dominate it");
        if (definition.op == Op::OpVariable) {
            return {constant(LatticeValue::unknown())};
        }
        Leaves leaves;
        for (const LatticeValue &fact : constants_.facts_of(id)) {
            leaves.push_back(constant(fact));
        }
        return leaves;
    }

    void define(Leaves leaves) {
        instruction->require(leaves.size() == types[instruction->type].leaves,
                             "does not match its type");
        budget.spend(leaves.size());
        values_[instruction->result] = {std::move(leaves), block};
    }

    void declare_interface() {
        std::vector<Id> parameters;
        for (instruction++; instruction->op != Op::OpLabel; instruction++) {
            if (instruction->op == Op::OpFunctionParameter) {
                const Type &type = types[instruction->type];
                Leaves leaves(type.leaves, undefined());
                if (!Accesses::points_to_slots(type)) {
                    std::generate(leaves.begin(), leaves.end(),
                                  [&] { return accesses_.add_input(); });
                }
                define(std::move(leaves));
                parameters.push_back(instruction->result);
            }
        }
        for (uint32_t i = 0; i < parameters.size(); i++) {
            if (Accesses::points_to_slots(types.of(parameters[i]))) {
                accesses_.declare_parameter(parameters[i], i);
            }
        }
        stopped_slot_ = slots_.add({literal(0)});
        result_slot_ = slots_.add(Leaves(types[function.definition->type].leaves, undefined()));
    }

    void read_outputs() {
        function.outputs = {slots_.read(stopped_slot_)};
        for (uint32_t i = 0; i < types[function.definition->type].leaves; i++) {
            function.outputs.push_back(slots_.read(result_slot_ + i));
        }
        for (const NodeId written : accesses_.read_written_references()) {
            function.outputs.push_back(written);
        }
        function.may_stop = slots_.is_written(stopped_slot_);
    }

    void lower_instruction() {
        const Instruction &i = *instruction;
        budget.spend(1);
        if (i.is_non_semantic) {
            return;
        }
        if ((i.is_unknown && !i.ends_block) || side_effects_.uses_opaque_pointer(i)) {
            return lower_other();
        }
        switch (i.op) {
        case Op::OpVariable:
            return define({undefined()});
        case Op::OpPhi:
            return begin_phi();
        case Op::OpAccessChain:
        case Op::OpInBoundsAccessChain:
        case Op::OpPtrAccessChain:
        case Op::OpInBoundsPtrAccessChain:
            return define({accesses_.access_chain()});
        case Op::OpLoad:
        case Op::OpAtomicLoad:
            return define(accesses_.load(i.id(0)));
        case Op::OpStore:
            return accesses_.store(i.id(0), value(i.id(1)));
        case Op::OpCopyMemory:
            return accesses_.store(i.id(0), accesses_.load(i.id(1)));
        case Op::OpImageRead:
        case Op::OpImageSparseRead:
            return define(accesses_.read_image());
        case Op::OpImageWrite:
            return accesses_.write_image();
        case Op::OpImageTexelPointer:
            accesses_.write_image();
            return define(compute(i.op));
        case Op::OpCopyObject:
            define(compute(i.op));
            if (types[i.type].is(Op::OpTypePointer)) {
                accesses_.copy_pointer(i.result, i.id(0));
            }
            return;
        case Op::OpControlBarrier:
            return lower_barrier();
        case Op::OpFunctionCall:
            return lower_call();
        case Op::OpExtInst:
            return lower_extended();
        default:
            return i.ends_block ? lower_terminator() : lower_other();
        }
    }

    void lower_barrier() {
        const LatticeValue scope = constants_.facts_of(instruction->id(0))[0];
        if (!scope.is_known() || scope.value <= static_cast<uint64_t>(spv::Scope::Workgroup)) {
            add(Kind::Barrier);
        }
    }

    void lower_extended() {
        const Instruction &i = *instruction;
        const std::string set = module.instruction_set(i);
        if (set == "GLSL.std.450" &&
            (i.word(4) == GLSLstd450Modf || i.word(4) == GLSLstd450Frexp)) {
            Leaves second_result;
            for (const NodeId component : value(i.id(1))) {
                second_result.push_back(add({Op::OpNop}, {component}, i.offset));
            }
            accesses_.store(i.id(2), second_result);
        }
        define(compute(i.op));
    }

    const Function *lowered_function(Id id) const {
        const auto found = lowered_.find(id);
        return found == lowered_.end() ? nullptr : found->second;
    }

    bool is_in_scope(Id id) const {
        const auto found = values_.find(id);
        return module.definition(id).function == 0 ||
               (found != values_.end() && dominators_.dominates(found->second.block, block));
    }

    void lower_other() {
        if (Leaves result = side_effects_.lower(); instruction->type != 0) {
            define(std::move(result));
        }
    }

    void branch_on(NodeId condition) {
        function.blocks[block].condition = condition;
        add(Kind::Branch, {condition});
    }

    void lower_terminator() {
        const Instruction &i = *instruction;
        const Id result_type = function.definition->type;
        switch (i.op) {
        case Op::OpBranch:
            return;
        case Op::OpBranchConditional:
        case Op::OpSwitch: {
            const Type &type = types.of(i.id(0));
            i.require(type.is(i.op == Op::OpSwitch ? Op::OpTypeInt : Op::OpTypeBool),
                      "has a condition of the wrong type");
            for (auto &[match, edge] : function.blocks[block].cases) {
                match &= low_bits(type.bits);
            }
            return branch_on(scalar(i.id(0)));
        }
        case Op::OpReturn:
            return i.require(types[result_type].is(Op::OpTypeVoid), "returns no value");
        case Op::OpReturnValue: {
            i.require(module.type_of(i.id(0)) == result_type, "returns a value of the wrong type");
            uint32_t slot = result_slot_;
            for (const NodeId leaf : value(i.id(0))) {
                slots_.write(slot++, leaf);
            }
            return;
        }
        default:
            i.require(i.op == Op::OpUnreachable || i.is_unknown,
                      "is not allowed in a compute shader");
            return slots_.write(stopped_slot_, literal(1));
        }
    }

    /// Variables are copied in and out, which is what GLSL and HLSL define.
    void lower_call() {
        const Instruction &i = *instruction;
        const Function &callee = *lowered_.at(i.id(0));
        const Instruction &signature = module.definition(callee.definition->id(0));
        i.require(i.type == callee.definition->type && i.ids.size() == signature.ids.size(),
                  "does not match the function's type");
        const auto pointer_for = [&](const Reference &reference) {
            return reference.parameter == none ? reference.variable : i.id(1 + reference.parameter);
        };

        Leaves inputs;
        const auto pass = [&](const Leaves &leaves) {
            budget.spend(leaves.size());
            inputs.insert(inputs.end(), leaves.begin(), leaves.end());
        };
        for (size_t k = 1; k < i.ids.size(); k++) {
            i.require(module.type_of(i.id(k)) == signature.id(k),
                      "does not match the function's type");
            if (!Accesses::points_to_slots(types[signature.id(k)])) {
                pass(value(i.id(k)));
            }
        }
        for (const Reference &reference : callee.references) {
            pass(accesses_.load(pointer_for(reference)));
        }

        const Leaves outputs = call(callee, std::move(inputs));
        auto next = outputs.begin() + 1 + types[i.type].leaves;
        define({outputs.begin() + 1, next});
        for (const Reference &reference : callee.references) {
            Leaves written;
            for (const bool is_written : reference.is_written) {
                written.push_back(is_written ? *next++ : none);
            }
            accesses_.store(pointer_for(reference), written);
        }
        if (callee.may_stop) {
            slots_.write(stopped_slot_, outputs[0]);
            branch_on(outputs[0]);
        }
    }

    void begin_phi() {
        const Leaves operands(function.blocks[block].predecessors.size(), none);
        Leaves phis(types[instruction->type].leaves);
        std::generate(phis.begin(), phis.end(), [&] { return add(Kind::Phi, operands); });
        define(std::move(phis));
        phis_.push_back(instruction);
    }

    void complete_phis() {
        for (const Instruction *phi : phis_) {
            instruction = phi;
            std::unordered_map<Id, Id> by_label;
            for (size_t k = 0; k < phi->ids.size(); k += 2) {
                by_label[phi->id(k + 1)] = phi->id(k);
            }
            const Value &result = values_.at(phi->result);
            const std::vector<BlockId> &predecessors = function.blocks[result.block].predecessors;
            for (size_t p = 0; p < predecessors.size(); p++) {
                block = predecessors[p];
                const Id incoming = by_label[sources_[block].label];
                phi->require(incoming != 0 && module.type_of(incoming) == phi->type,
                             "lacks a value of its type for a predecessor");
                const Leaves leaves = value_on_edge(incoming, sources_[result.block].label);
                for (size_t k = 0; k < leaves.size(); k++) {
                    function.nodes[result.leaves[k]].operands[p] = leaves[k];
                }
            }
        }
    }

    /// A branch's own condition is known along each edge. That is how `a && b` is compiled.
    Leaves value_on_edge(Id id, Id target) {
        const Instruction *last = sources_[block].last;
        if (last != nullptr && last->op == Op::OpBranchConditional && last->id(0) == id &&
            last->id(1) != last->id(2)) {
            return {literal(last->id(1) == target ? 1 : 0)};
        }
        return value(id);
    }

    void find_uses() {
        function.uses.resize(function.nodes.size());
        for (BlockId b = 0; b < function.blocks.size(); b++) {
            const NodeId selector = function.blocks[dominators_.parent(b)].condition;
            for (const NodeId id : function.blocks[b].nodes) {
                Node &node = function.nodes[id];
                if (node.kind == Kind::Phi && selector != none) {
                    node.operands.push_back(selector);
                }
                for (uint32_t k = 0; k < node.operands.size(); k++) {
                    function.uses[node.operands[k]].push_back({id, k});
                }
            }
        }
    }

    Constants &constants_;
    const Lowered &lowered_;
    Slots slots_;
    Accesses accesses_;
    SideEffects side_effects_;

    std::vector<BlockSource> sources_;
    DominatorTree dominators_;
    std::unordered_map<Id, Value> values_;
    std::vector<const Instruction *> phis_;
    uint32_t stopped_slot_ = 0;
    uint32_t result_slot_ = 0;
};

}  // namespace

std::deque<Function> lower(const Module &module, const Types &types, Budget &budget,
                           Constants &constants, Id entry_point) {
    std::deque<Function> functions;
    Lowered lowered;
    std::vector<const Instruction *> cursors;  // in each function on the path of calls
    const auto enter = [&](Id id, const Instruction &user) {
        const Instruction &definition = module.definition(id);
        user.require(definition.op == Op::OpFunction, "names what is not a function");
        const auto [entry, is_new] = lowered.emplace(id, nullptr);
        user.require(is_new || entry->second != nullptr, "is recursive");
        if (is_new) {
            cursors.push_back(&definition);
        }
    };

    const auto unlowered_callback = [&](const Instruction &i) -> Id {
        const auto found = std::find_if(i.ids.begin(), i.ids.end(), [&](Id id) {
            return module.definition(id).op == Op::OpFunction && lowered.count(id) == 0 &&
                   !module.is_entry_point(id);
        });
        return i.is_non_semantic || found == i.ids.end() ? 0 : *found;
    };

    enter(entry_point, module.definition(entry_point));
    while (!cursors.empty()) {
        const Instruction &i = *cursors.back()++;
        budget.spend(1);
        if (i.op == Op::OpFunctionCall) {
            enter(i.id(0), i);
        } else if (i.op == Op::OpFunctionEnd) {
            cursors.pop_back();
            Function &function = functions.emplace_back();
            function.definition = &module.definition(i.function);
            FunctionLowering(module, types, budget, function, constants, lowered, cursors.empty())
                .run();
            lowered[i.function] = &function;
        } else if (const Id callback = unlowered_callback(i); callback != 0) {
            cursors.back()--;  // It may have more of them.
            enter(callback, i);
        }
    }
    return functions;
}

}  // namespace lanewise::auditing
