#include "ir/dead_lets.h"

#include "ir/expressions.h"

#include <unordered_set>

namespace lanewise {
namespace {

class RemoveDeadLets : public IRMutator {
    using IRMutator::visit;

    Expr visit(const Variable *op) override {
        used_.insert(op->name);
        return op;
    }
    Expr visit(const Let *op) override { return visit_chain(op); }
    Stmt visit(const LetStmt *op) override { return visit_chain(op); }

    Stmt visit(const Atomic *op) override {
        if (const auto *first = op->body.as<LetStmt>(); first && first->value.as<Load>()) {
            used_.insert(first->name);
        }
        return IRMutator::visit(op);
    }

    template <typename LetNode>
    auto visit_chain(const LetNode *op) -> decltype(op->body) {
        std::vector<const LetNode *> chain;
        for (; op; op = op->body.template as<LetNode>()) {
            chain.push_back(op);
        }
        auto body = mutate(chain.back()->body);
        for (const LetNode *let : reverse_view(chain)) {
            // Loads and stores use a pointer by its name, with no Variable.
            if (!used_.count(let->name) && !let->value.type().is_handle() &&
                !has_side_effects(let->value)) {
                continue;
            }
            const Expr value = mutate(let->value);
            const bool unchanged = value.same_as(let->value) && body.same_as(let->body);
            body = unchanged ? let : LetNode::make(let->name, value, body);
        }
        return body;
    }

    std::unordered_set<std::string> used_;
};

}  // namespace

Stmt remove_dead_lets(const Stmt &s) {
    return RemoveDeadLets().mutate(s);
}

}  // namespace lanewise
