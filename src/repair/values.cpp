#include "repair/values.h"

namespace lanewise::repairing {

Values::Values(const Editor &editor, FunctionTree &tree) : editor_(editor) {
    for (const Statement &variable : tree.variables) {
        definitions_[variable.result] = &variable;
    }
    for_each_item(tree.body, [&](Item &item) {
        if (item.statement.result != 0) {
            definitions_[item.statement.result] = &item.statement;
        }
    });
}

const Statement *Values::definition_of(Id id) const {
    const auto found = definitions_.find(id);
    return found == definitions_.end() ? editor_.global(id) : found->second;
}

Id Values::type_of(Id id) const {
    const Statement *definition = definition_of(id);
    const Instruction *parameter = editor_.module().find(id);
    return definition ? definition->type : parameter ? parameter->type : 0;
}

uint32_t Values::vector_size(Id id) const {
    const Statement *type = editor_.global(type_of(id));
    return type != nullptr && type->op == Op::OpTypeVector ? type->operands.at(1) : 0;
}

bool Values::is_literal(Id id) const {
    const Statement *global = editor_.global(id);
    return global != nullptr &&
           (global->op == Op::OpConstant || global->op == Op::OpConstantComposite);
}

std::optional<spv::StorageClass> Values::storage_of(Id id) const {
    const Statement *type = editor_.global(type_of(id));
    return type != nullptr && type->op == Op::OpTypePointer
               ? std::optional(spv::StorageClass(type->operands[0]))
               : std::nullopt;
}

Values::Target Values::target_of(Id id) const {
    if (storage_of(id) != spv::StorageClass::Function &&
        storage_of(id) != spv::StorageClass::Private) {
        return {};
    }
    size_t indices = 0;
    Components components = all_components;
    for (const Statement *step = definition_of(id); step && step->op != Op::OpVariable;) {
        if (step->op != Op::OpAccessChain && step->op != Op::OpInBoundsAccessChain &&
            step->op != Op::OpCopyObject) {
            throw Unrepairable("The function chooses between pointers to its variables.");
        }
        if (step->operands.size() > 1) {
            const Id index = step->operands[1];
            components = is_literal(index) ? component(editor_.global(index)->operands.at(0))
                                           : all_components;
            indices += step->operands.size() - 1;
        }
        id = step->operands[0];
        step = definition_of(id);
    }
    return {id, components, indices == (components == all_components ? 0 : 1)};
}

}  // namespace lanewise::repairing
