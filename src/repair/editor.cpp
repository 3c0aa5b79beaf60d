#include "repair/editor.h"

#include <numeric>
#include <utility>

namespace lanewise::repairing {
namespace {

/// From this version on, an entry point lists every global variable that it uses.
constexpr uint32_t version_with_full_interface = 0x00010400;

void write(const Statement &statement, Edited &edited) {
    std::vector<uint32_t> &words = edited.words;
    const size_t start = words.size();
    if (statement.origin != nullptr) {
        edited.origins[start * 4] = statement.origin->offset;
    }
    words.push_back(0);
    for (const Id id : {statement.type, statement.result}) {
        if (id != 0) {
            words.push_back(id);
        }
    }
    words.insert(words.end(), statement.operands.begin(), statement.operands.end());
    words[start] = auditing::first_word(statement.op, words.size() - start);
}

}  // namespace

Statement::Statement(const Instruction &i) : op(i.op), type(i.type), result(i.result), origin(&i) {
    const int first = 1 + (type != 0 ? 1 : 0) + (result != 0 ? 1 : 0);
    operands.assign(i.words + first, i.words + i.size);
    for (const uint16_t word : i.id_words) {
        id_operands.push_back(word - first);
    }
}

Statement::Statement(Op op, Id type, Id result, std::vector<Id> ids,
                     const std::vector<uint32_t> &literals)
    : op(op), type(type), result(result), operands(std::move(ids)), id_operands(operands.size()) {
    std::iota(id_operands.begin(), id_operands.end(), 0);
    operands.insert(operands.end(), literals.begin(), literals.end());
}

std::vector<Id> Statement::ids() const {
    std::vector<Id> ids;
    for (const uint16_t position : id_operands) {
        ids.push_back(operands[position]);
    }
    return ids;
}

Editor::Editor(const Module &module) : module_(module), bound_(module.words()[3]) {
    for (const Instruction &i : module.instructions()) {
        if (i.function == 0 && i.result != 0 && !i.is_non_semantic && i.op != Op::OpString) {
            const Statement &global = globals_.emplace(i.result, i).first->second;
            declared_.emplace(std::tuple(i.op, i.type, global.operands), i.result);
        }
    }
}

Id Editor::pointer_type(spv::StorageClass storage, Id pointee) {
    return declare(Op::OpTypePointer, 0, {static_cast<uint32_t>(storage), pointee});
}

Id Editor::integer(Id type, uint64_t value) {
    std::vector<uint32_t> words{static_cast<uint32_t>(value)};
    if (global(type)->operands.at(0) > 32) {
        words.push_back(value >> 32);
    }
    return declare(Op::OpConstant, type, words);
}

Id Editor::declare(Op op, Id type, const std::vector<uint32_t> &operands) {
    const auto [entry, is_new] = declared_.try_emplace({op, type, operands});
    if (is_new) {
        entry->second = fresh_id();
        add_global({op, type, entry->second, {}, operands});
    }
    return entry->second;
}

const Statement *Editor::global(Id id) const {
    const auto found = globals_.find(id);
    return found == globals_.end() ? nullptr : &found->second;
}

void Editor::add_global(Statement statement) {
    new_globals_.push_back(statement.result);
    globals_[new_globals_.back()] = std::move(statement);
}

Id Editor::add_variable(spv::StorageClass storage, Id type, Id initializer) {
    std::vector<uint32_t> operands{static_cast<uint32_t>(storage)};
    if (initializer != 0) {
        operands.push_back(initializer);
    }
    const Id pointer = pointer_type(storage, type);
    add_global({Op::OpVariable, pointer, new_variables_.emplace_back(fresh_id()), {}, operands});
    return new_variables_.back();
}

void Editor::decorate(Id target, spv::Decoration decoration) {
    new_decorations_.push_back({Op::OpDecorate, 0, 0, {target}, {uint32_t(decoration)}});
}

void Editor::decorate_like(Id copy, Id original) {
    for (const auto decoration : {spv::Decoration::NonUniform, spv::Decoration::RelaxedPrecision}) {
        if (module_.decoration(original, decoration)) {
            decorate(copy, decoration);
        }
    }
}

void Editor::replace(const Instruction &i, Statements statements) {
    replacements_[&i] = std::move(statements);
}

Edited Editor::finish() const {
    std::unordered_set<Id> removed;
    for (const auto &[i, statements] : replacements_) {
        removed.insert(i->result);
    }
    for (const auto &[i, statements] : replacements_) {
        for (const Statement &statement : statements) {
            removed.erase(statement.result);
        }
    }

    const std::vector<uint32_t> &words = module_.words();
    Edited edited{{words[0], words[1], words[2], bound_, words[4]}, {}};
    bool has_decorations = false;
    bool has_globals = false;
    for (const Instruction &i : module_.instructions()) {
        const bool follows_decorations =
            i.op == Op::OpLine || auditing::is_between(i.op, Op::OpTypeVoid, Op::OpSpecConstantOp);
        if (follows_decorations && !std::exchange(has_decorations, true)) {
            for (const Statement &decoration : new_decorations_) {
                write(decoration, edited);
            }
        }
        if (i.op == Op::OpFunction && !std::exchange(has_globals, true)) {
            for (const Id id : new_globals_) {
                write(globals_.at(id), edited);
            }
        }
        if (const auto found = replacements_.find(&i); found != replacements_.end()) {
            for (const Statement &statement : found->second) {
                write(statement, edited);
            }
        } else if (!auditing::is_annotation(i.op) || removed.count(i.id(0)) == 0) {
            Statement copy(i);
            if (i.op == Op::OpEntryPoint && words[1] >= version_with_full_interface &&
                spv::ExecutionModel(i.word(1)) == spv::ExecutionModel::GLCompute) {
                copy.operands.insert(copy.operands.end(), new_variables_.begin(),
                                     new_variables_.end());
            }
            write(copy, edited);
        }
    }
    return edited;
}

}  // namespace lanewise::repairing
