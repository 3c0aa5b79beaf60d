#include "diagnose/sink_thread_ids.h"

#include "ir/bindings.h"
#include "ir/kernel.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

/// Knows the value of each let that it has removed.
class ThreadIdSinker : public ScopedMutator<Expr> {
    using ScopedMutator::visit;

    Expr visit(const Variable *op) override {
        const Expr *known = scope().find(op->name);
        if (known && known->defined()) {
            uses_unbound_id_ |= !is_in_threads_;
            return *known;
        }
        for (int d = 0; d < 3; d++) {
            uses_unbound_id_ |= !is_in_threads_ && op->name == gpu_thread_name(d);
        }
        return op;
    }

    Stmt visit(const For *op) override {
        const ScopedValue<bool> in_threads(is_in_threads_, is_in_threads_ || is_thread_loop(op));
        return ScopedMutator::visit(op);
    }

    Expr bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        const ScopedValue<bool> uses_id(uses_unbound_id_, false);
        Expr rewritten = mutate(value);
        if (uses_unbound_id_) {
            return rewritten;
        }
        lets.append({name, rewritten});
        return {};
    }

    bool is_in_threads_ = false;
    bool uses_unbound_id_ = false;
};

}  // namespace

Stmt sink_thread_ids(const Stmt &pipeline) {
    return ThreadIdSinker().apply(pipeline);
}

}  // namespace lanewise
