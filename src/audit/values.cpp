#include "audit/values.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

namespace lanewise::auditing {
namespace {

enum class Dependence {
    ByComponent,  // a component of the result comes from the same component of each operand
    OnAll,        // equal operands give equal results
    OnInvocation,
};

Dependence dependence_of_glsl(uint32_t extended) {
    const bool mixes = extended == GLSLstd450Determinant || extended == GLSLstd450MatrixInverse ||
                       (extended >= GLSLstd450PackSnorm4x8 && extended <= GLSLstd450Refract);
    return mixes ? Dependence::OnAll : Dependence::ByComponent;
}

/// A subgroup operation gives all subgroups one result only if it doesn't matter which and how many
/// of their invocations take part.
bool ignores_active_invocations(const Instruction &i) {
    return is_between(i.op, Op::OpGroupNonUniformAll, Op::OpGroupNonUniformBroadcastFirst) ||
           is_between(i.op, Op::OpGroupNonUniformShuffle, Op::OpGroupNonUniformShuffleDown) ||
           is_between(i.op, Op::OpGroupNonUniformQuadBroadcast, Op::OpGroupNonUniformQuadSwap) ||
           is_between(i.op, Op::OpSubgroupFirstInvocationKHR, Op::OpSubgroupAllEqualKHR) ||
           is_between(i.op, Op::OpGroupNonUniformBallotFindLSB,
                      Op::OpGroupNonUniformBallotFindMSB) ||
           i.op == Op::OpGroupNonUniformBallotBitExtract ||
           i.op == Op::OpGroupNonUniformRotateKHR || i.op == Op::OpSubgroupReadInvocationKHR ||
           (i.op == Op::OpGroupNonUniformBallotBitCount &&
            spv::GroupOperation(i.word(4)) == spv::GroupOperation::Reduce) ||
           ((is_between(i.op, Op::OpGroupNonUniformSMin, Op::OpGroupNonUniformBitwiseOr) ||
             is_between(i.op, Op::OpGroupNonUniformLogicalAnd, Op::OpGroupNonUniformLogicalOr)) &&
            spv::GroupOperation(i.word(4)) != spv::GroupOperation::ExclusiveScan);
}

Dependence dependence_of(const Module &module, const Instruction &i, Op op) {
    if (op == Op::OpExtInst) {
        const std::string set = module.instruction_set(i);
        return set == "GLSL.std.450"                    ? dependence_of_glsl(i.word(4))
               : set == "SPV_AMD_shader_trinary_minmax" ? Dependence::OnAll
                                                        : Dependence::OnInvocation;
    }
    if (is_between(op, Op::OpVectorTimesMatrix, Op::OpDot) ||
        is_between(op, Op::OpTranspose, Op::OpImageQuerySamples) ||
        is_between(op, Op::OpImageSparseSampleImplicitLod, Op::OpImageSparseTexelsResident) ||
        is_between(op, Op::OpSDot, Op::OpSUDotAccSat) ||
        is_between(op, Op::OpPtrEqual, Op::OpPtrDiff) || op == Op::OpArrayLength ||
        op == Op::OpImageTexelPointer || op == Op::OpCooperativeMatrixLengthNV ||
        op == Op::OpCooperativeMatrixLengthKHR || op == Op::OpExpectKHR ||
        ignores_active_invocations(i)) {
        return Dependence::OnAll;
    }
    return is_between(op, Op::OpConvertFToU, Op::OpBitCount) ? Dependence::ByComponent
                                                             : Dependence::OnInvocation;
}

}  // namespace

NodeId ValueBuilder::add_to(BlockId target, Kind kind, std::vector<NodeId> operands,
                            uint32_t detail) {
    budget.spend(2 + operands.size());
    const NodeId id = function.nodes.size();
    function.nodes.push_back({kind, {}, detail, target, instruction, std::move(operands)});
    function.blocks[target].nodes.push_back(id);
    return id;
}

NodeId ValueBuilder::add(Kind kind, std::vector<NodeId> operands, uint32_t detail) {
    return add_to(block, kind, std::move(operands), detail);
}

NodeId ValueBuilder::add(const Operation &operation, std::vector<NodeId> operands,
                         uint32_t detail) {
    const NodeId id = add(Kind::Operation, std::move(operands), detail);
    function.nodes[id].operation = operation;
    return id;
}

NodeId ValueBuilder::constant(const LatticeValue &fact) {
    function.facts.push_back(fact);
    return add_to(0, Kind::Constant, {}, function.facts.size() - 1);
}

NodeId ValueBuilder::literal(uint64_t value) {
    const auto [entry, is_new] = literals_.try_emplace(value);
    if (is_new) {
        entry->second = constant(LatticeValue::known(value));
    }
    return entry->second;
}

NodeId ValueBuilder::undefined() {
    if (undefined_ == none) {
        undefined_ = constant(LatticeValue::unknown());
    }
    return undefined_;
}

NodeId ValueBuilder::equals(NodeId index, uint64_t value) {
    return add({Op::OpIEqual, 0, 64, 1}, {index, literal(value)});
}

NodeId ValueBuilder::select(NodeId condition, NodeId if_true, NodeId if_false) {
    return if_true == if_false ? if_true : add(Kind::Select, {condition, if_true, if_false});
}

Leaves ValueBuilder::call(const Function &callee, Leaves inputs) {
    function.callees.push_back(&callee);
    add(Kind::Call, std::move(inputs), function.callees.size() - 1);
    Leaves outputs;
    for (uint32_t k = 0; k < callee.outputs.size(); k++) {
        outputs.push_back(add(Kind::Result, {}, k));
    }
    return outputs;
}

Leaves ValueBuilder::parts_of(NodeId whole, const Type &type) {
    Leaves leaves(type.leaves, whole);
    for (uint32_t i = 0; type.leaves > 1 && i < type.leaves; i++) {
        leaves[i] = add({Op::OpCompositeExtract}, {whole}, i);
    }
    return leaves;
}

Leaves ValueBuilder::mix(const std::vector<NodeId> &sources, const Type &type) {
    Leaves leaves{add(Kind::Mix, sources)};
    while (leaves.size() < type.leaves) {
        leaves.push_back(add(Kind::Mix, {leaves[0]}));
    }
    return leaves;
}

void ValueBuilder::note_component_index(NodeId index, Leaves components) {
    components.insert(components.begin(), index);
    add(Kind::ComponentIndex, std::move(components));
}

Leaves ValueBuilder::compute(Op op) {
    const Type &type = types[instruction->type];
    if (op != Op::OpUndef && (instruction->is_unknown || type.is_opaque)) {
        return parts_of(add(Kind::Varying), type);
    }
    switch (op) {
    case Op::OpUndef:
        return Leaves(type.leaves, undefined());
    case Op::OpCopyObject:
    case Op::OpCopyLogical:
        return value(instruction->id(0));
    case Op::OpCompositeConstruct:
        return construct(type);
    case Op::OpCompositeExtract:
        return extract(type);
    case Op::OpCompositeInsert:
        return insert();
    case Op::OpVectorShuffle:
        return shuffle();
    case Op::OpVectorExtractDynamic:
        return extract_dynamic();
    case Op::OpVectorInsertDynamic:
        return insert_dynamic();
    case Op::OpBitcast:
        return bitcast(type);
    case Op::OpAny:
        return reduce(Op::OpLogicalOr);
    case Op::OpAll:
        return reduce(Op::OpLogicalAnd);
    default:
        break;
    }
    const size_t first = op == Op::OpExtInst ? 1 : 0;
    switch (dependence_of(module, *instruction, op)) {
    case Dependence::ByComponent:
        return by_component(op, type);
    case Dependence::OnAll:
        return parts_of(add({Op::OpNop}, all_operands(first), instruction->offset), type);
    default:
        return parts_of(add(Kind::Varying), type);
    }
}

Leaves ValueBuilder::all_operands(size_t first) {
    Leaves all;
    for (size_t i = first; i < instruction->ids.size(); i++) {
        // OpCooperativeMatrixLengthNV has a type for an operand.
        if (module.type_of(instruction->id(i)) != 0) {
            const Leaves &leaves = value(instruction->id(i));
            budget.spend(leaves.size());
            all.insert(all.end(), leaves.begin(), leaves.end());
        }
    }
    return all;
}

Leaves ValueBuilder::construct(const Type &type) {
    return type.is_collapsed ? mix(all_operands(), type) : all_operands();
}

ValueBuilder::Part ValueBuilder::locate(Id composite) {
    Part part;
    const Type *type = &types.of(composite);
    for (uint32_t i = 0; i < instruction->literal_count(); i++) {
        if (type->is_collapsed) {
            part.is_in_collapsed = true;
            return part;
        }
        part.first_leaf += first_leaf(*type, instruction->literal(i), *instruction);
        type = &part_of(*type, instruction->literal(i), *instruction);
    }
    const Id expected = instruction->ids.size() == 1 ? instruction->result : instruction->id(0);
    instruction->require(type == &types.of(expected), "does not match the type of the part");
    return part;
}

Leaves ValueBuilder::extract(const Type &type) {
    const Part part = locate(instruction->id(0));
    const auto first = value(instruction->id(0)).begin() + part.first_leaf;
    return part.is_in_collapsed ? mix({*first}, type) : Leaves(first, first + type.leaves);
}

Leaves ValueBuilder::insert() {
    Leaves result = value(instruction->id(1));
    const Part part = locate(instruction->id(1));
    Leaves object = value(instruction->id(0));
    if (part.is_in_collapsed) {
        object.push_back(result[part.first_leaf]);
        object = {add(Kind::Mix, object)};
    }
    std::copy(object.begin(), object.end(), result.begin() + part.first_leaf);
    return result;
}

Leaves ValueBuilder::shuffle() {
    const Leaves sources = all_operands();
    Leaves result;
    for (uint32_t i = 0; i < instruction->literal_count(); i++) {
        const uint32_t lane = instruction->literal(i);
        result.push_back(lane < sources.size() ? sources[lane] : undefined());
    }
    return result;
}

Leaves ValueBuilder::bitcast(const Type &type) {
    const Leaves &source = value(instruction->id(0));
    if (source.size() == type.leaves) {
        return source;
    }
    Leaves result;
    for (uint32_t i = 0; i < type.leaves; i++) {
        const size_t first = i * source.size() / type.leaves;
        const size_t end = std::max(first + 1, (i + 1) * source.size() / type.leaves);
        result.push_back(add({Op::OpBitcast}, {source.begin() + first, source.begin() + end}, i));
    }
    return result;
}

Leaves ValueBuilder::extract_dynamic() {
    const Leaves &components = value(instruction->id(0));
    const NodeId index = scalar(instruction->id(1));
    note_component_index(index, components);
    NodeId result = components[0];
    for (size_t i = 1; i < components.size(); i++) {
        result = select(equals(index, i), components[i], result);
    }
    return {result};
}

Leaves ValueBuilder::insert_dynamic() {
    Leaves result = value(instruction->id(0));
    const NodeId component = scalar(instruction->id(1));
    const NodeId index = scalar(instruction->id(2));
    for (size_t i = 0; i < result.size(); i++) {
        result[i] = select(equals(index, i), component, result[i]);
    }
    return result;
}

Leaves ValueBuilder::reduce(Op op) {
    const Leaves &components = value(instruction->id(0));
    NodeId result = components[0];
    for (size_t i = 1; i < components.size(); i++) {
        result = add({op, 0, 1, 1}, {result, components[i]});
    }
    return {result};
}

Leaves ValueBuilder::by_component(Op op, const Type &type) {
    const size_t first = op == Op::OpExtInst ? 1 : 0;
    const Operation operation{op, first == 1 ? instruction->word(4) : 0,
                              types.of(instruction->id(first)).bits, type.bits};
    Leaves result;
    for (uint32_t i = 0; i < type.leaves; i++) {
        // A scalar operand serves every component, and a vector each member of a pair of results.
        std::vector<NodeId> operands;
        for (size_t k = first; k < instruction->ids.size(); k++) {
            const Leaves &leaves = value(instruction->id(k));
            operands.push_back(leaves[i % leaves.size()]);
        }
        if (op == Op::OpSelect && operands.size() == 3) {
            result.push_back(select(operands[0], operands[1], operands[2]));
        } else {
            result.push_back(
                add(operation, std::move(operands), type.is(Op::OpTypeStruct) ? i : 0));
        }
    }
    return result;
}

}  // namespace lanewise::auditing
