#include "ir/dead_lets.h"

#include "ir/bindings.h"
#include "ir/effects.h"
#include "ir/forms.h"
#include "ir/mutator.h"

#include <unordered_set>

namespace lanewise {
namespace {

class RemoveDeadLets : public Mutator {
    using Mutator::visit;

    Expr visit(const Variable *op) override {
        used_.insert(op->name);
        return op;
    }

    Stmt visit(const Atomic *op) override {
        if (const std::optional<CompareAndSwapLoop> loop = CompareAndSwapLoop::match(op)) {
            used_.insert(loop->old_name);
        }
        return Mutator::visit(op);
    }

    // The value is visited last, and only if the let stays, so a dead let keeps nothing alive.
    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, value});
    }

    void leave_let(const std::string &name, Bindings &lets) override {
        const Expr value = std::exchange(lets, {}).list().front().value;
        // Loads and stores use a pointer by its name, with no Variable.
        if (used_.count(name) != 0 || value.type().is_handle() || has_side_effects(value)) {
            lets.append({name, mutate(value)});
        }
    }

    std::unordered_set<std::string> used_;
};

}  // namespace

Stmt remove_dead_lets(const Stmt &s) {
    return RemoveDeadLets().apply(s);
}

}  // namespace lanewise
