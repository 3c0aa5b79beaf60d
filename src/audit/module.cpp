#include "audit/module.h"

#include "audit/decode.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>

namespace lanewise::auditing {

Module::Module(const void *data, size_t bytes)
    : words_(to_words({static_cast<const char *>(data), bytes})), instructions_(decode(words_)) {
    index_definitions();
    read_annotations();
    check_complete();
    check_operands_defined();
    attach_lines();
}

void Module::index_definitions() {
    Id function = 0;
    for (uint32_t i = 0; i < instructions_.size(); i++) {
        Instruction &instruction = instructions_[i];
        if (instruction.result != 0) {
            definitions_.emplace(instruction.result, i);
        }
        if (instruction.op == Op::OpFunction) {
            function = instruction.result;
        }
        instruction.function = function;
        if (instruction.op == Op::OpFunctionEnd) {
            function = 0;
        }
    }
}

void Module::read_annotations() {
    Budget budget(words_.size());
    const auto apply_group = [&](Id group, Id target, uint32_t member) {
        auto entry = decorations_.lower_bound({group, none, {}});
        for (; entry != decorations_.end() && std::get<0>(entry->first) == group; ++entry) {
            budget.spend(16);
            decorations_[{target, member, std::get<2>(entry->first)}] = entry->second;
        }
    };
    for (const Instruction &i : instructions_) {
        if (i.op == Op::OpName) {
            names_[i.id(0)] = &i;
        } else if (i.op == Op::OpDecorate) {
            decorations_[{i.id(0), none, spv::Decoration(i.word(2))}] = i.size > 3 ? i.word(3) : 0;
        } else if (i.op == Op::OpMemberDecorate) {
            decorations_[{i.id(0), i.word(2), spv::Decoration(i.word(3))}] =
                i.size > 4 ? i.word(4) : 0;
        } else if (i.op == Op::OpGroupDecorate || i.op == Op::OpGroupMemberDecorate) {
            for (size_t k = 1; k < i.ids.size(); k++) {
                apply_group(i.id(0), i.id(k),
                            i.op == Op::OpGroupDecorate ? none : i.word(2 * k + 1));
            }
        } else if (i.op == Op::OpEntryPoint) {
            entry_functions_.insert(i.id(0));
            if (spv::ExecutionModel(i.word(1)) == spv::ExecutionModel::GLCompute) {
                entry_points_.push_back(&i);
            }
        }
    }
}

void Module::check_complete() const {
    bool has_function = false;
    bool has_entry_point = false;
    for (const Instruction &i : instructions_) {
        has_function |= i.op == Op::OpFunction;
        has_entry_point |= i.op == Op::OpEntryPoint;
    }
    if (!has_function) {
        refuse("truncated: it ends before its first function{}",
               has_entry_point ? "" : ", and has no compute entry point");
    }
    if (instructions_.back().function != 0 && instructions_.back().op != Op::OpFunctionEnd) {
        refuse("truncated: it ends inside a function");
    }
    for (const Instruction &i : instructions_) {
        if ((i.op == Op::OpFunctionCall || i.op == Op::OpEntryPoint) && !find(i.id(0))) {
            refuse("truncated or invalid: the function %{} is used but never defined", i.id(0));
        }
    }
    if (!has_entry_point) {
        refuse("no compute entry point, nor one of any other stage. Link the module first");
    }
    if (entry_points_.empty()) {
        throw NoComputeShader(
            "no compute entry point: only Vulkan compute shaders (GLCompute) can be audited");
    }
}

void Module::check_operands_defined() const {
    for (const Instruction &i : instructions_) {
        i.require(i.type == 0 || find(i.type) != nullptr, "has a type that is never defined");
        for (const Id id : i.ids) {
            i.require(find(id) != nullptr, "uses an id that is never defined");
        }
    }
}

void Module::attach_lines() {
    Id file = 0;
    uint32_t line = 0;
    const Instruction *last_located = nullptr;
    for (Instruction &i : instructions_) {
        if (i.op == Op::OpLine) {
            file = i.id(0);
            line = i.word(2);
        } else if (i.debug_op == NonSemanticShaderDebugInfo100DebugLine) {
            file = definition(i.id(1)).id(1);
            line = definition(i.id(2)).word(3);
        }
        i.file = file;
        i.line = line;
        if (file != 0 || i.op == Op::OpFunctionEnd) {
            last_located = file != 0 ? &i : nullptr;
        } else if (i.op == Op::OpBranchConditional || i.op == Op::OpSwitch) {
            // Compilers leave branches without a line, and the phi that ends a && too.
            const Instruction *condition = find(i.id(0));
            const Instruction *near = condition && condition->file != 0 ? condition : last_located;
            i.file = near ? near->file : 0;
            i.line = near ? near->line : 0;
        }
        if (i.ends_block || i.op == Op::OpNoLine ||
            i.debug_op == NonSemanticShaderDebugInfo100DebugNoLine) {
            file = line = 0;
        }
    }
}

const Instruction *Module::find(Id id) const {
    const auto found = definitions_.find(id);
    return found == definitions_.end() ? nullptr : &instructions_[found->second];
}

const Instruction &Module::definition(Id id) const {
    const Instruction *found = find(id);
    if (found == nullptr) {
        refuse("invalid SPIR-V: %{} is used but never defined", id);
    }
    return *found;
}

std::optional<uint32_t> Module::decoration(Id target, spv::Decoration decoration,
                                           uint32_t member) const {
    const auto found = decorations_.find({target, member, decoration});
    return found == decorations_.end() ? std::nullopt : std::optional(found->second);
}

bool Module::has_capability(spv::Capability capability) const {
    const auto end = std::find_if(instructions_.begin(), instructions_.end(),
                                  [](const Instruction &i) { return i.op != Op::OpCapability; });
    return std::any_of(instructions_.begin(), end, [&](const Instruction &i) {
        return spv::Capability(i.word(1)) == capability;
    });
}

const Instruction &Module::root_of(Id pointer) const {
    const Instruction *step = &definition(pointer);
    while ((is_access_chain(step->op) || step->op == Op::OpCopyObject) &&
           definition(step->id(0)).offset < step->offset) {
        step = &definition(step->id(0));
    }
    return *step;
}

bool Module::is_constant_memory(Id pointer) const {
    const Instruction &type = definition(root_of(pointer).type);
    const auto storage = spv::StorageClass(type.op == Op::OpTypePointer ? type.word(2) : none);
    if (storage != spv::StorageClass::Uniform) {
        return storage == spv::StorageClass::PushConstant ||
               storage == spv::StorageClass::UniformConstant;
    }
    // Before SPIR-V 1.3, a storage buffer is in the Uniform class too, as a BufferBlock.
    const Instruction &pointee = definition(type.id(0));
    const bool is_array = pointee.op == Op::OpTypeArray || pointee.op == Op::OpTypeRuntimeArray;
    return decoration(is_array ? pointee.id(0) : pointee.result, spv::Decoration::Block)
        .has_value();
}

std::string Module::name(Id id) const {
    const auto found = names_.find(id);
    return found == names_.end() ? "" : found->second->text(2);
}

std::string Module::instruction_set(const Instruction &extended) const {
    return definition(extended.id(0)).text(2);
}

}  // namespace lanewise::auditing
