#include "ir/statements.h"

#include "ir/expressions.h"

namespace lanewise {
namespace {

/// Collects the parts of one statement, and goes no deeper.
class PartCollector : public IRGraphVisitor {
public:
    explicit PartCollector(const Stmt &s) { s.accept(this); }

    std::vector<Stmt> children;
    std::vector<Expr> expressions;

private:
    void include(const Stmt &child) override { children.push_back(child); }
    void include(const Expr &e) override { expressions.push_back(e); }
};

}  // namespace

std::vector<Stmt> children_of(const Stmt &s) {
    return PartCollector(s).children;
}

std::vector<Expr> expressions_of(const Stmt &s) {
    return PartCollector(s).expressions;
}

Stmt find_statement(const Stmt &s, const std::function<bool(const Stmt &)> &test) {
    for (std::vector<Stmt> pending{s}; !pending.empty();) {
        Stmt next = std::move(pending.back());
        pending.pop_back();
        if (test(next)) {
            return next;
        }
        const std::vector<Stmt> children = children_of(next);
        pending.insert(pending.end(), children.rbegin(), children.rend());
    }
    return {};
}

void for_each_statement(const Stmt &s, const std::function<void(const Stmt &)> &visit) {
    find_statement(s, [&](const Stmt &node) {
        visit(node);
        return false;
    });
}

bool any_expression(const Stmt &s, const std::function<bool(const Expr &)> &test) {
    const auto has_match = [&](const Stmt &node) {
        const std::vector<Expr> own = expressions_of(node);
        return std::any_of(own.begin(), own.end(),
                           [&](const Expr &e) { return any_node(e, test); });
    };
    return find_statement(s, has_match).defined();
}

void for_each_expression(const Stmt &s, const std::function<void(const Expr &)> &visit) {
    any_expression(s, [&](const Expr &node) {
        visit(node);
        return false;
    });
}

bool Contains::operator()(const Stmt &s) {
    if (!s.defined()) {
        return false;
    }
    // A statement stays on the stack until all of its children have an answer.
    for (std::vector<Stmt> pending{s}; known_.count(s.get()) == 0;) {
        const Stmt next = pending.back();
        const size_t depth = pending.size();
        bool found = false;
        for (const Stmt &child : children_of(next)) {
            if (const auto answer = known_.find(child.get()); answer != known_.end()) {
                found = found || answer->second.second;
            } else {
                pending.push_back(child);
            }
        }
        if (pending.size() == depth) {
            known_[next.get()] = {next, found || test_(next)};
            pending.pop_back();
        }
    }
    return known_.at(s.get()).second;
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

std::vector<Step> steps_of(const Stmt &s) {
    std::vector<Step> steps;
    for (std::vector<Stmt> pending{s}; !pending.empty();) {
        const Stmt next = std::move(pending.back());
        pending.pop_back();
        if (const auto *block = next.as<Block>()) {
            pending.insert(pending.end(), {block->rest, block->first});
        } else if (const auto *let = next.as<LetStmt>()) {
            steps.emplace_back(Bindings::Binding{let->name, let->value});
            pending.push_back(let->body);
        } else {
            steps.emplace_back(next);
        }
    }
    return steps;
}

Stmt assemble(const std::vector<Step> &steps) {
    Stmt rest;
    for (const Step &step : reverse_view(steps)) {
        if (const auto *let = std::get_if<Bindings::Binding>(&step)) {
            rest = LetStmt::make(let->name, let->value, rest);
        } else {
            rest = rest.defined() ? Block::make(std::get<Stmt>(step), rest) : std::get<Stmt>(step);
        }
    }
    return rest;
}

}  // namespace lanewise
