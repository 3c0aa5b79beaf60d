#include "legalize/legalize_vectors.h"

#include "atomics/scalarize_atomics.h"
#include "ir/bindings.h"
#include "ir/dead_lets.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "legalize/extract_lanes.h"

namespace lanewise {
namespace {

bool has_vector_store(const Stmt &s) {
    const auto is_vector_store = [](const Stmt &node) {
        return node.as<Store>() && node.as<Store>()->value.type().is_vector();
    };
    return find_statement(s, is_vector_store).defined();
}

class LegalizeVectors : public Mutator {
public:
    explicit LegalizeVectors(const LaneLimits &limits) : limits_(limits) {}

    using Mutator::mutate;

    /// For a scalar that can't have statements put before it, such as a loop's extent.
    Expr mutate(const Expr &e) override {
        if (!e.defined()) {
            return e;
        }
        ExtractLanes lanes(limits_, variables_, {e});
        if (lanes.has_nothing_to_do()) {
            return e;
        }
        const Expr value = lanes.whole(e);
        return lanes.scope().lets().wrap(value);
    }

private:
    using Mutator::visit;

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        ExtractLanes lanes(limits_, variables_, {value});
        GroupScope &scope = lanes.scope();

        // Groups mention the variables that were in scope at their let, so none may be shadowed.
        const bool shadows = is_replaced_.contains(name) && !value.type().is_handle();
        const bool unchanged = lanes.has_nothing_to_do() && !shadows;
        const bool replaced = !unchanged && (shadows || value.type().is_vector());
        if (replaced) {
            variables_.push(name, scope.bind(lanes.split(value), name));
        } else {
            const Expr legal = unchanged ? value : lanes.whole(value);
            scope.lets().append({name, legal});
        }
        lets = std::move(scope.lets());
        is_replaced_.push(name, replaced);
    }

    void leave_let(const std::string &name, Bindings & /*lets*/) override {
        if (is_replaced_.get(name)) {
            variables_.pop(name);
        }
        is_replaced_.pop(name);
    }

    Stmt visit(const For *op) override {
        const ScopedBinding<bool> variable(is_replaced_, op->name, false);
        return Mutator::visit(op);
    }

    Stmt visit(const Store *op) override {
        // An atomic update must keep its own loads, so nothing is lifted out of it.
        if (in_atomic_) {
            return Mutator::visit(op);
        }
        ExtractLanes lanes(limits_, variables_, {op->predicate, op->value, op->index});
        if (lanes.has_nothing_to_do()) {
            return op;
        }
        GroupScope &scope = lanes.scope();
        const std::vector<LaneLimits::Group> groups = limits_.groups(op->value.type().lanes());
        // Buffers can overlap under different names, so every read goes before the first write.
        const auto split = [&](const Expr &e) {
            return groups.size() > 1 ? scope.bind(lanes.split(e), op->name) : lanes.split(e);
        };
        const SplitVector predicate = split(op->predicate), value = split(op->value),
                          index = split(op->index);
        std::vector<Stmt> stores;
        for (const LaneLimits::Group &group : groups) {
            const Expr group_value = scope.gather(value, group);
            const Expr group_index = scope.gather(index, group);
            stores.push_back(make_store(op, group_value, group_index,
                                        scope.gather(predicate, group),
                                        alignment_at(op->index, op->alignment, group.first)));
        }
        return scope.lets().wrap(Block::make(stores));
    }

    Stmt visit(const Evaluate *op) override {
        if (op->value.type().is_scalar()) {
            return Mutator::visit(op);
        }
        ExtractLanes lanes(limits_, variables_, {op->value});
        lanes.scope().bind(lanes.split(op->value));
        return lanes.scope().lets().wrap(Evaluate::make(0));
    }

    Stmt visit(const AssertStmt *op) override {
        if (op->condition.type().is_scalar()) {
            return Mutator::visit(op);
        }
        const Expr all = VectorReduce::make(VectorReduce::And, op->condition, 1);
        return mutate(AssertStmt::make(all, op->message));
    }

    Stmt visit(const Atomic *op) override {
        const bool lock_free = op->mutex_name.empty();
        if (lock_free && has_vector_store(op->body)) {
            return mutate(scalarize_atomics(op));
        }
        const ScopedValue<bool> in_atomic(in_atomic_, lock_free);
        return Mutator::visit(op);
    }

    const LaneLimits &limits_;
    SplitVariables variables_;
    Scope<bool> is_replaced_;  // for each variable in scope: whether `variables_` has it
    bool in_atomic_ = false;
};

}  // namespace

Stmt legalize_vectors(const Stmt &kernel, const LaneLimits &limits) {
    return remove_dead_lets(LegalizeVectors(limits).apply(kernel));
}

}  // namespace lanewise
