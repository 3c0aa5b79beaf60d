#include "control/statements.h"

#include "ir/expressions.h"

#include <algorithm>

namespace lanewise {

Stmt make_barrier(const Expr &fences) {
    return Evaluate::make(Call::make(Int(32), Call::gpu_thread_barrier, {fences}, Call::Intrinsic));
}

bool is_barrier(const Stmt &s) {
    const auto *evaluate = s.as<Evaluate>();
    return evaluate && Call::as_intrinsic(evaluate->value, {Call::gpu_thread_barrier});
}

Stmt make_statement(Intrinsic op, const std::vector<Expr> &args) {
    return Evaluate::make(make_intrinsic(op, Int(32), args));
}

const Call *as_statement(const Stmt &s, Intrinsic op) {
    const auto *evaluate = s.as<Evaluate>();
    return evaluate ? as_intrinsic(evaluate->value, op) : nullptr;
}

bool is_departure(const Stmt &s) {
    return as_statement(s, Intrinsic::Trap) || as_statement(s, Intrinsic::Exit) ||
           as_statement(s, Intrinsic::Return);
}

bool is_assert(const Stmt &s) {
    return s.as<AssertStmt>() != nullptr;
}

bool is_check(const Expr &e) {
    return Call::as_intrinsic(e, {Call::require, Call::unreachable}) != nullptr;
}

Expr load_word(Type type, const std::string &buffer, const Expr &index) {
    return Load::make(type, buffer, index, {}, {}, const_true(), {});
}

Stmt store_word(const std::string &buffer, const Expr &index, const Expr &value) {
    return Store::make(buffer, value, index, {}, const_true(), {});
}

std::vector<Stmt> flatten(const Stmt &s) {
    std::vector<Stmt> statements;
    Stmt rest = s;
    // Block::make keeps `first` from being a Block.
    while (const auto *block = rest.as<Block>()) {
        statements.push_back(block->first);
        rest = block->rest;
    }
    statements.push_back(rest);
    return statements;
}

Stmt sequence(const std::vector<Stmt> &statements) {
    return statements.empty() ? Evaluate::make(0) : Block::make(statements);
}

Stmt map_children(const Stmt &s, const std::function<Stmt(const Stmt &)> &rewrite) {
    struct Mapper : IRMutator {
        const std::function<Stmt(const Stmt &)> *rewrite = nullptr;

        Expr mutate(const Expr &e) override { return e; }
        Stmt mutate(const Stmt &child) override {
            return child.defined() ? (*rewrite)(child) : child;
        }
    } mapper;
    mapper.rewrite = &rewrite;
    return mapper.IRMutator::mutate(s);
}

Stmt find_statement(const Stmt &s, const std::function<bool(const Stmt &)> &test) {
    Stmt found = test(s) ? s : Stmt();
    map_children(s, [&](const Stmt &child) {
        found = found.defined() ? found : find_statement(child, test);
        return child;
    });
    return found;
}

bool any_expression(const Stmt &s, const std::function<bool(const Expr &)> &test) {
    struct Searcher : IRGraphVisitor {
        const std::function<bool(const Expr &)> *test = nullptr;
        bool found = false;

        using IRGraphVisitor::include;
        void include(const Expr &e) override { found = found || any_node(e, *test); }
    } searcher;
    searcher.test = &test;
    s.accept(&searcher);
    return searcher.found;
}

Expr both(const Expr &guard, const Expr &condition) {
    if (!guard.defined()) {
        return condition;
    }
    const int lanes = std::max(guard.type().lanes(), condition.type().lanes());
    return And::make(broadcast_to(guard, lanes), broadcast_to(condition, lanes));
}

bool Contains::operator()(const Stmt &s) {
    if (!s.defined()) {
        return false;
    }
    if (const auto known = known_.find(s.get()); known != known_.end()) {
        return known->second.second;
    }
    bool found = test_(s);
    map_children(s, [&](const Stmt &child) {
        found = found || (*this)(child);
        return child;
    });
    known_[s.get()] = {s, found};
    return found;
}

std::vector<Stmt> split_at_barriers(const Stmt &block, Contains &has_barrier) {
    const std::vector<Stmt> statements = flatten(block);
    std::vector<Stmt> pieces;
    for (auto first = statements.begin(); first != statements.end();) {
        auto end = std::find_if(first, statements.end(), std::ref(has_barrier));
        end += end == first;
        pieces.push_back(sequence({first, end}));
        first = end;
    }
    return pieces;
}

bool is_hazardous(const Expr &e) {
    const auto *call = e.as<Call>();
    return e.as<Load>() ||
           (call && (!call->is_pure() ||
                     call->is_intrinsic({Call::div_round_to_zero, Call::mod_round_to_zero})));
}

Expr guard_value(const Expr &guard, const Expr &value) {
    if (!guard.defined() || !any_node(value, is_hazardous)) {
        return value;
    }
    return Call::make(value.type(), Call::if_then_else, {guard, value, make_zero(value.type())},
                      Call::PureIntrinsic);
}

Expr PrivateFlag::is_set() const {
    return load_word(Int(32), name_, 0) != 0;
}

Stmt PrivateFlag::clear() {
    used_ = true;
    return store_word(name_, 0, 0);
}

Stmt PrivateFlag::allocate(const Stmt &body) const {
    if (!used_) {
        return body;
    }
    return Allocate::make(name_, Int(32), MemoryType::Register, {1}, const_true(),
                          Block::make({store_word(name_, 0, 1), body, Free::make(name_)}));
}

}  // namespace lanewise
