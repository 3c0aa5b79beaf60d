#include "legalize/legalize_vectors.h"

#include "ir/dead_lets.h"
#include "ir/kernel.h"
#include "ir/scalarize_atomics.h"
#include "legalize/extract_lanes.h"

namespace lanewise {
namespace {

bool has_vector_store(const Stmt &s) {
    struct Finder : IRVisitor {
        bool found = false;

        using IRVisitor::visit;
        void visit(const Store *op) override { found |= op->value.type().is_vector(); }
    } finder;
    s.accept(&finder);
    return finder.found;
}

class LegalizeVectors : public IRMutator {
public:
    explicit LegalizeVectors(const LaneLimits &limits) : limits_(limits) {}

    using IRMutator::mutate;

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
    using IRMutator::visit;

    struct LetFrame {
        const LetStmt *original;
        bool unchanged = false;
        Bindings lets;
        ScopedBinding<SplitVector> replacement;
        ScopedBinding<> name_in_scope;
    };

    Stmt visit(const LetStmt *op) override {
        std::vector<LetFrame> frames;
        for (; op; op = op->body.as<LetStmt>()) {
            frames.push_back(enter_let(op));
        }
        Stmt body = mutate(frames.back().original->body);
        for (; !frames.empty(); frames.pop_back()) {
            const LetFrame &frame = frames.back();
            const bool unchanged = frame.unchanged && body.same_as(frame.original->body);
            body = unchanged ? frame.original : frame.lets.wrap(body);
        }
        return body;
    }

    LetFrame enter_let(const LetStmt *op) {
        ExtractLanes lanes(limits_, variables_, {op->value});
        GroupScope &scope = lanes.scope();
        // Groups mention the variables that were in scope at their let, so none may be shadowed.
        const bool shadows = names_in_scope_.contains(op->name) && !op->value.type().is_handle();
        const bool unchanged = lanes.has_nothing_to_do() && !shadows;
        const bool replaced = !unchanged && (shadows || op->value.type().is_vector());
        SplitVector groups;
        if (replaced) {
            groups = scope.bind(lanes.split(op->value), op->name);
        } else {
            const Expr value = unchanged ? op->value : lanes.whole(op->value);
            scope.lets().append({op->name, value});
        }
        return {op, unchanged, std::move(scope.lets()),
                ScopedBinding<SplitVector>(replaced, variables_, op->name, groups),
                ScopedBinding<>(names_in_scope_, op->name)};
    }

    Stmt visit(const For *op) override {
        const ScopedBinding<> name(names_in_scope_, op->name);
        return IRMutator::visit(op);
    }

    Stmt visit(const Store *op) override {
        // An atomic update must keep its own loads, so nothing is lifted out of it.
        if (in_atomic_) {
            return IRMutator::visit(op);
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
            stores.push_back(Store::make(op->name, group_value, group_index, op->param,
                                         scope.gather(predicate, group),
                                         alignment_at(op->index, op->alignment, group.first)));
        }
        return scope.lets().wrap(Block::make(stores));
    }

    Stmt visit(const Evaluate *op) override {
        if (op->value.type().is_scalar()) {
            return IRMutator::visit(op);
        }
        ExtractLanes lanes(limits_, variables_, {op->value});
        lanes.scope().bind(lanes.split(op->value));
        return lanes.scope().lets().wrap(Evaluate::make(0));
    }

    Stmt visit(const AssertStmt *op) override {
        if (op->condition.type().is_scalar()) {
            return IRMutator::visit(op);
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
        return IRMutator::visit(op);
    }

    const LaneLimits &limits_;
    SplitVariables variables_;
    Scope<> names_in_scope_;
    bool in_atomic_ = false;
};

}  // namespace

Stmt legalize_vectors(const Stmt &kernel, const LaneLimits &limits) {
    return remove_dead_lets(LegalizeVectors(limits).mutate(kernel));
}

}  // namespace lanewise
