#include "audit/downgrade.h"

#include <algorithm>

namespace lanewise::auditing {
namespace {

/// Whether the instruction is valid whatever the types of its operands are.
bool takes_any_type(Op op) {
    return op == Op::OpFunction || op == Op::OpFunctionParameter || op == Op::OpVariable ||
           op == Op::OpPhi || op == Op::OpReturnValue || op == Op::OpEntryPoint;
}

}  // namespace

Downgrade::Downgrade(const Module &module) : module_(module) {
    for (const Instruction &i : module.instructions()) {
        if (i.result != 0 && i.type == 0 && i.function == 0) {
            note_type(i);
        } else if (i.result != 0 && is_replaced(i)) {
            replaced_.insert(i.result);
        }
    }
}

void Downgrade::note_type(const Instruction &i) {
    const bool has_new_part =
        std::any_of(i.ids.begin(), i.ids.end(), [&](Id id) { return new_types_.count(id) != 0; });
    if (i.is_new || has_new_part) {
        new_types_.insert(i.result);
    }
    if (i.is_new || (has_new_part && (i.op == Op::OpTypeVector || i.op == Op::OpTypeMatrix))) {
        replaced_.insert(i.result);
    }
}

bool Downgrade::is_replaced(const Instruction &i) const {
    if (i.is_new || i.is_non_semantic || i.op == Op::OpSource || i.op == Op::OpSourceContinued) {
        return true;
    }
    if (is_annotation(i.op)) {
        return replaced_.count(i.id(0)) != 0;
    }
    if (takes_any_type(i.op) || (i.function == 0 && i.type == 0)) {
        return false;
    }
    return new_types_.count(i.type) != 0 || std::any_of(i.ids.begin(), i.ids.end(), [&](Id id) {
               const Id type = module_.type_of(id);
               // An undefined pointer may not be used.
               return new_types_.count(type) != 0 ||
                      (replaced_.count(id) != 0 && type != 0 &&
                       module_.definition(type).op == Op::OpTypePointer);
           });
}

bool Downgrade::replace(const Instruction &i, std::vector<uint32_t> &words) const {
    if (i.result != 0 ? replaced_.count(i.result) == 0 : !is_replaced(i)) {
        return false;
    }
    const auto append = [&](Op op, std::initializer_list<uint32_t> operands) {
        words.push_back(first_word(op, 1 + operands.size()));
        words.insert(words.end(), operands);
    };
    const Instruction *type = module_.find(i.type);
    if (i.ends_block) {
        append(Op::OpUnreachable, {});
    } else if (i.op == Op::OpLoopMerge) {
        append(i.op, {i.word(1), i.word(2), 0});
    } else if (type == nullptr) {
        if (i.result != 0 && i.op != Op::OpExtInstImport) {
            append(Op::OpTypeStruct, {i.result});
        }
    } else if (i.function == 0 && type->op == Op::OpTypeInt && type->word(2) == 32) {
        append(Op::OpSpecConstant, {i.type, i.result, 1});  // It may be the length of an array.
    } else if (type->op != Op::OpTypeVoid) {
        append(i.function == 0 ? Op::OpConstantNull : Op::OpUndef, {i.type, i.result});
    }
    return true;
}

}  // namespace lanewise::auditing
