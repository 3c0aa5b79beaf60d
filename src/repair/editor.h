#pragma once

#include "audit/module.h"

namespace lanewise::repairing {

using auditing::Id;
using auditing::Instruction;
using auditing::Module;
using auditing::none;
using spv::Op;

/// A repair can't be shown to be safe. The message tells the user why.
class Unrepairable : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// An instruction that can be changed.
struct Statement {
    Op op = Op::OpNop;
    Id type = 0;
    Id result = 0;
    std::vector<uint32_t> operands;

    /// Which of the operands are ids.
    std::vector<uint16_t> id_operands;

    /// What it was copied from, or stands for.
    const Instruction *origin = nullptr;

    Statement() = default;
    explicit Statement(const Instruction &i);
    Statement(Op op, Id type, Id result, std::vector<Id> ids,
              const std::vector<uint32_t> &literals = {});

    std::vector<Id> ids() const;
};

using Statements = std::vector<Statement>;

/// A module that was made from another.
struct Edited {
    std::vector<uint32_t> words;

    /// For the offset of each instruction that has an origin, the offset of that.
    std::unordered_map<uint32_t, uint32_t> origins;

    uint32_t origin_of(uint32_t offset) const {
        const auto found = origins.find(offset);
        return found == origins.end() ? none : found->second;
    }
};

/// Collects changes to a module. Everything else keeps its words and its ids.
class Editor {
public:
    explicit Editor(const Module &module);

    const Module &module() const { return module_; }
    Id fresh_id() { return bound_++; }

    // Each of these finds the declaration, or adds it.
    Id bool_type() { return declare(Op::OpTypeBool, 0, {}); }
    Id uint_type() { return declare(Op::OpTypeInt, 0, {32, 0}); }
    Id pointer_type(spv::StorageClass storage, Id pointee);
    Id integer(Id type, uint64_t value);
    Id declare(Op op, Id type, const std::vector<uint32_t> &operands);

    /// The definition of a type, a constant or a global variable, old or new. Otherwise null.
    const Statement *global(Id id) const;

    /// Adds a variable that any compute entry point may use.
    Id add_variable(spv::StorageClass storage, Id type, Id initializer = 0);

    void decorate(Id target, spv::Decoration decoration);

    /// Gives `copy` the decorations of `original` that say how to compute it.
    void decorate_like(Id copy, Id original);

    bool is_replaced(const Instruction &i) const { return replacements_.count(&i) != 0; }
    void replace(const Instruction &i, Statements statements);

    Edited finish() const;

private:
    void add_global(Statement statement);

    const Module &module_;
    Id bound_;
    std::unordered_map<Id, Statement> globals_;
    std::map<std::tuple<Op, Id, std::vector<uint32_t>>, Id> declared_;
    std::vector<Id> new_globals_;
    std::vector<Id> new_variables_;
    Statements new_decorations_;
    std::unordered_map<const Instruction *, Statements> replacements_;
};

/// Appends statements with new results.
class Builder {
public:
    Builder(Editor &editor, Statements &statements) : editor_(editor), statements_(statements) {}

    Id value(Op op, Id type, std::vector<Id> ids, const std::vector<uint32_t> &literals = {}) {
        return statements_.emplace_back(op, type, editor_.fresh_id(), std::move(ids), literals)
            .result;
    }

    void effect(Op op, std::vector<Id> ids) { statements_.emplace_back(op, 0, 0, std::move(ids)); }

private:
    Editor &editor_;
    Statements &statements_;
};

}  // namespace lanewise::repairing
