#include "control/repair_barriers.h"

#include "control/control_statements.h"
#include "control/thread_body.h"
#include "control/trip_bounds.h"
#include "control/votes.h"
#include "ir/bindings.h"
#include "ir/errors.h"
#include "ir/forms.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

class Repairer {
public:
    Repairer(const Stmt &kernel, const ControlFeatures &features, ExitLog &log)
        : kernel_(kernel), features_(features), log_(log), uniformity_(kernel, features) {
        for (const For *loop : find_kernel_loops(kernel).threads) {
            if (loop) {
                enclosing_.emplace_back(loop);
            }
        }
    }

    /// All threads run the result, and those for which `guard` holds do the work of `s`.
    Stmt repair(const Stmt &s, const Expr &guard) {
        if (!has_barrier_(s)) {
            return guard.defined() && !is_no_op(s) ? IfThenElse::make(guard, s) : s;
        }
        if (s.as<Block>()) {
            std::vector<Stmt> pieces = split_at_barriers(s, has_barrier_);
            for (Stmt &piece : pieces) {
                piece = repair(piece, guard);
            }
            return sequence(pieces);
        }
        if (const auto *let = s.as<LetStmt>()) {
            return LetStmt::make(let->name,
                                 is_exchange(s) ? let->value : guard_value(guard, let->value),
                                 repair_inside(s, let->body, guard));
        }
        if (const auto *branch = s.as<IfThenElse>(); branch && uniformity_.of(s).value) {
            log_.add_branch(branch, uniformity_.of(s).value.value_or(""));
            return cut(branch, guard);
        }
        if (const auto *loop = s.as<For>()) {
            return repair_loop(loop, guard);
        }
        return map_children(s, [&](const Stmt &child) { return repair(child, guard); });
    }

private:
    Stmt repair_inside(const Stmt &outer, const Stmt &body, const Expr &guard) {
        enclosing_.push_back(outer);
        Stmt result = repair(body, guard);
        enclosing_.pop_back();
        return result;
    }

    Stmt cut(const IfThenElse *op, const Expr &guard) {
        Bindings lets;
        const Expr condition = lets.bind(guard_value(guard, op->condition), "condition");
        Stmt s = repair(op->then_case, lets.bind(both(guard, condition), "active"));
        if (op->else_case.defined()) {
            const Expr active = lets.bind(both(guard, Not::make(condition)), "active");
            s = Block::make(s, repair(op->else_case, active));
        }
        return lets.wrap(s);
    }

    Stmt repair_loop(const For *op, const Expr &guard) {
        const Uniformity::Facts &facts = uniformity_.of(op);
        if (!facts.value && !facts.loop_min) {
            return with_body(op, repair_inside(op, op->body, guard));
        }
        Bindings lets;
        const Expr min = lets.bind(guard_value(guard, op->min), "min");
        const std::string name = op->name + "." + unique_name('l');
        const Expr trip = Variable::make(Int(32), name);
        const auto loop = [&](const Expr &trips, const Expr &active) {
            return make_loop(
                name, trips,
                LetStmt::make(op->name, Add::make(min, trip), repair_inside(op, op->body, active)));
        };
        if (!facts.value) {
            return lets.wrap(loop(extent_of(op), guard));
        }
        log_.add_loop(op, *facts.value);
        const Expr extent =
            lets.bind(guard.defined() ? Select::make(guard, guard_value(guard, extent_of(op)), 0)
                                      : extent_of(op),
                      "extent");
        const auto padded = [&](const Expr &trips) { return loop(trips, trip < extent); };
        return lets.wrap(features_.barriers_may_depend_on_memory
                             ? vote_for_maximum(kernel_, extent, padded)
                             : padded(trip_bound(op, *facts.value)));
    }

    Expr trip_bound(const For *op, const std::string &cause) const {
        Expr bound = uniform_trip_bound(op, enclosing_, uniformity_);
        if (!bound.defined()) {
            const DivergentBarrier found{find_statement(op, is_barrier), {op, cause}};
            refuse(func_of_kernel(kernel_),
                   "has a barrier that only some threads may reach:\n{}This API needs a limit on "
                   "that loop that is the same for all threads. Clamp its extent to at most {}, or "
                   "move the loop inside the GPU threads.",
                   describe(found), max_padded_trip_count);
        }
        return bound;
    }

    Stmt kernel_;
    ControlFeatures features_;
    ExitLog &log_;
    Uniformity uniformity_;
    Contains has_barrier_{is_collective_statement};
    std::vector<Stmt> enclosing_;
};

void refuse_buried_barriers(const Stmt &kernel) {
    const std::function<Stmt(const Stmt &)> erase = [&](const Stmt &s) {
        return is_barrier(s) ? Evaluate::make(0) : s.as<Atomic>() ? s : map_children(s, erase);
    };
    const auto is_barrier_call = [](const Expr &e) {
        return Call::as_intrinsic(e, {Call::gpu_thread_barrier}) != nullptr;
    };
    if (any_expression(erase(kernel), is_barrier_call)) {
        refuse(func_of_kernel(kernel), "has a barrier inside an expression or an atomic update. "
                                       "Make it a statement of its own.");
    }
}

}  // namespace

Stmt repair_barriers(const Stmt &kernel, const ControlFeatures &features, ExitLog &log) {
    Repairer repairer(kernel, features, log);
    return rewrite_thread_body(kernel, [&](const Stmt &body) { return repairer.repair(body, {}); });
}

bool has_divergent_barriers(const Stmt &kernel, const ControlFeatures &features) {
    refuse_buried_barriers(kernel);
    return find_statement(kernel, is_collective_statement).defined() &&
           find_divergent_barrier(kernel, Uniformity(kernel, features));
}

}  // namespace lanewise
