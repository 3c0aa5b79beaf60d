#include "audit/types.h"

#include <algorithm>

namespace lanewise::auditing {

namespace {

bool is_core_type(Op op) {
    return is_between(op, Op::OpTypeVoid, Op::OpTypePipe);
}

}  // namespace

Types::Types(const Module &module) : module_(module) {
    // A struct may name a pointer that is declared after it.
    for (const Instruction &i : module.instructions()) {
        if (i.result != 0 && i.type == 0 && i.function == 0) {
            types_[i.result].definition = &i;
        }
    }
    for (const Instruction &i : module.instructions()) {
        if (i.result != 0 && i.type == 0 && i.function == 0) {
            lay_out(types_[i.result]);
        }
    }
}

const Type &Types::operator[](Id type) const {
    const auto found = types_.find(type);
    if (found == types_.end()) {
        refuse("invalid SPIR-V: an operand has no type, or %{} is not one", type);
    }
    return found->second;
}

void Types::lay_out(Type &type) {
    const Instruction &definition = *type.definition;
    uint64_t count = 0;
    switch (definition.op) {
    case Op::OpTypeBool:
        type.bits = 1;
        return;
    case Op::OpTypeInt:
    case Op::OpTypeFloat:
        type.bits = std::clamp<uint32_t>(definition.word(2), 1, 64);
        return;
    case Op::OpTypeVector:
    case Op::OpTypeMatrix:
        count = definition.word(3);
        break;
    case Op::OpTypeArray:
        if (const Instruction &length = module_.definition(definition.id(1));
            length.op == Op::OpConstant && (length.size == 4 || length.word(4) == 0)) {
            count = length.word(3);
        }
        break;
    case Op::OpTypeRuntimeArray:
    case Op::OpTypeCooperativeMatrixNV:
    case Op::OpTypeCooperativeMatrixKHR:
        break;
    case Op::OpTypeStruct:
        count = definition.ids.size();
        break;
    default:
        if (!is_core_type(definition.op)) {
            type.is_opaque = type.is_collapsed = true;
            type.parts = {&type};
        }
        return;
    }

    const bool is_struct = type.is(Op::OpTypeStruct);
    uint64_t leaves = 0;
    bool holds_vector = false;
    for (size_t i = 0; i < (is_struct ? count : 1); i++) {
        const Type &part = (*this)[definition.id(i)];
        definition.require(part.definition->offset < definition.offset ||
                               part.is(Op::OpTypePointer),
                           "uses a type before its definition");
        type.parts.push_back(&part);
        leaves += part.leaves * (is_struct ? 1 : count);
        holds_vector |= part.in_vector.any();
    }
    if (leaves == 0 || leaves > (is_struct ? Type::max_leaves : Type::max_array_leaves)) {
        type.is_collapsed = true;
        type.in_vector[0] = holds_vector;
        return;
    }

    type.count = count;
    type.leaves = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Type &part = part_of(type, i, definition);
        type.in_vector |= part.in_vector << type.leaves;
        type.leaves += part.leaves;
    }
    if (type.is(Op::OpTypeVector)) {
        type.bits = type.parts[0]->bits;
        type.in_vector = ~type.in_vector >> (Type::max_leaves - type.leaves);
    }
}

const Type &part_of(const Type &composite, uint64_t index, const Instruction &user) {
    const uint64_t part = composite.is(Op::OpTypeStruct) ? index : 0;
    user.require(part < composite.parts.size(), "indexes what has no such part");
    return *composite.parts[part];
}

uint32_t first_leaf(const Type &composite, uint32_t index, const Instruction &user) {
    user.require(index < composite.count, "has an index out of range");
    if (!composite.is(Op::OpTypeStruct)) {
        return index * composite.parts[0]->leaves;
    }
    uint32_t leaf = 0;
    for (uint32_t i = 0; i < index; i++) {
        leaf += composite.parts[i]->leaves;
    }
    return leaf;
}

}  // namespace lanewise::auditing
