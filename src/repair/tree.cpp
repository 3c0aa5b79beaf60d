#include "repair/tree.h"

#include <algorithm>

namespace lanewise::repairing {
namespace {

/// From this version on, Vulkan forbids offsets and strides in the type of a function's variable.
constexpr uint32_t version_without_private_layouts = 0x00010500;

}  // namespace

Item Item::make_if(Id condition, Sequence then_arm, Sequence else_arm) {
    Item item({Op::OpBranchConditional, 0, 0, {condition}, {0}});
    item.kind = Kind::If;
    item.arms.push_back(std::move(then_arm));
    item.arms.push_back(std::move(else_arm));
    return item;
}

Item Item::make_exit(Label target, const Instruction *origin) {
    Item item;
    item.kind = Kind::Exit;
    item.label = target;
    item.statement.origin = origin;
    return item;
}

Labels Item::parks_past_end() const {
    Labels labels = parks_past_turn();
    if (kind != Kind::Exit) {
        labels.erase(label);
    }
    return labels;
}

Labels Item::parks_past_turn() const {
    Labels labels = parks_for;
    labels.erase(next_turn);
    return labels;
}

Id FunctionTree::add_variable(Editor &editor, Id type) {
    const auto storage = spv::StorageClass::Function;
    const Id pointer = editor.pointer_type(storage, type);
    variables.push_back({Op::OpVariable, pointer, editor.fresh_id(), {}, {uint32_t(storage)}});
    if (editor.global(type)->op == Op::OpTypePointer) {
        editor.decorate(variables.back().result, spv::Decoration::AliasedPointer);
    }
    return variables.back().result;
}

void for_each_item(Item &item, const std::function<void(Item &)> &visit) {
    visit(item);
    for (Sequence &arm : item.arms) {
        for (Item &inner : arm) {
            for_each_item(inner, visit);
        }
    }
}

bool any_item(const Item &item, const std::function<bool(const Item &)> &test) {
    return test(item) || std::any_of(item.arms.begin(), item.arms.end(), [&](const Sequence &arm) {
               return std::any_of(arm.begin(), arm.end(),
                                  [&](const Item &inner) { return any_item(inner, test); });
           });
}

void append(Sequence &sequence, Sequence more) {
    std::move(more.begin(), more.end(), std::back_inserter(sequence));
}

void append(Sequence &sequence, Statements statements) {
    for (Statement &statement : statements) {
        sequence.emplace_back(std::move(statement));
    }
}

bool can_be_stored(const Editor &editor, Id type) {
    const Module &module = editor.module();
    const Statement *definition = editor.global(type);
    if (definition == nullptr) {
        return false;
    }
    switch (definition->op) {
    case Op::OpTypePointer:
        return spv::StorageClass(definition->operands.at(0)) ==
               spv::StorageClass::PhysicalStorageBuffer;
    case Op::OpTypeArray:
    case Op::OpTypeStruct:
        return module.words()[1] < version_without_private_layouts ||
               !(module.decoration(type, spv::Decoration::ArrayStride) ||
                 module.decoration(type, spv::Decoration::Offset, 0));
    case Op::OpTypeCooperativeMatrixKHR:
    case Op::OpTypeCooperativeMatrixNV:
        return true;
    default:
        return auditing::is_between(definition->op, Op::OpTypeBool, Op::OpTypeMatrix);
    }
}

}  // namespace lanewise::repairing
