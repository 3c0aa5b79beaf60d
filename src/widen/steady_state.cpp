#include "widen/steady_state.h"

#include "ir/dead_lets.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/unique_names.h"
#include "widen/typical_values.h"

namespace lanewise {
namespace {

// Lets can double an expression at each step.
constexpr int most_expanded_nodes = 200;

/// Solving `x < limit` for the block subtracts from `limit`, which may be the lowest int32.
Expr in_64_bits(const Expr &e) {
    const bool is_arithmetic = e.as<Add>() || e.as<Sub>() || e.as<Mul>() || e.as<Div>() ||
                               e.as<Mod>() || e.as<Min>() || e.as<Max>() || e.as<Select>() ||
                               e.as<LT>() || e.as<LE>() || e.as<EQ>() || e.as<NE>();
    return is_arithmetic ? map_operands(e, in_64_bits) : e.type() == Int(32) ? cast<int64_t>(e) : e;
}

bool has_overflowed(const Expr &e) {
    return any_node(e, [](const Expr &node) {
        return Call::as_intrinsic(node, {Call::signed_integer_overflow}) != nullptr;
    });
}

/// Its scope has the value of each variable in terms of loop variables and the host's own. That is
/// undefined where it depends on memory.
class SteadyStateFinder : public ScopedMutator<Expr> {
public:
    SteadyStateFinder(const ThreadGrid &grid, const Scope<Expr> &host_lets)
        : block_(grid.block_loop()->name), typical_(host_lets),
          middle_block_(typical_.of(extent_of(grid.block_loop()) / 2)) {
        for (const For *loop : grid.loops()) {
            if (loop != grid.block_loop()) {
                domain_.push(loop->name, Interval(0, extent_of(loop) - 1));
            }
        }
    }

    SteadyState find(const Stmt &body) {
        const Stmt steady = apply(body);
        const Expr most = make_const(Int(64), std::numeric_limits<int32_t>::max());
        Expr first = make_zero(Int(64)), last = most;
        for (const Interval &range : assumed_) {
            if (range.has_lower_bound()) {
                first = max(first, in_64_bits(substitute_in_all_lets(range.min)));
            }
            if (range.has_upper_bound()) {
                last = min(last, in_64_bits(substitute_in_all_lets(range.max)));
            }
        }
        return {steady, cast<int32_t>(min(first, most)), cast<int32_t>(max(last, -1))};
    }

private:
    using ScopedMutator::visit;

    /// What to do where nothing is known of a typical call.
    enum class InDoubt { Assume, Leave };

    Expr expanded(const Expr &e) const {
        int budget = most_expanded_nodes;
        const Expr result = expand(e, budget);
        return budget >= 0 ? result : Expr();
    }

    Expr expand(const Expr &e, int &budget) const {
        const auto *variable = e.as<Variable>();
        const Expr *value = variable ? scope().find(variable->name) : nullptr;
        const bool is_index = e.type().element_of() == Int(32) || e.type().is_bool();
        if (--budget < 0 || !is_index || is_hazardous(e) || e.as<Let>() ||
            (value && !value->defined())) {
            budget = -1;
            return e;
        }
        if (value) {
            for_each_node(*value, [&](const Expr & /*node*/) { budget--; });
            return *value;
        }
        return map_operands(e, [&](const Expr &operand) { return expand(operand, budget); });
    }

    /// The constant that `e` is, or else `e`.
    Expr folded(const Expr &e) const {
        const Expr value = expanded(e);
        const Expr simplest = value.defined() ? simplify(value) : e;
        return is_const(simplest) ? simplest : e;
    }

    bool moves(const Expr &e) const {
        const Expr value = expanded(e);
        return value.defined() && expr_uses_var(value, block_);
    }

    /// Narrows the steady state to the blocks in which `a <= b + slack` throughout, unless those
    /// don't include the middle one.
    bool assume_at_most(const Expr &a, const Expr &b, int slack, InDoubt in_doubt) {
        const Expr excess = expanded(a - b);
        if (!excess.defined()) {
            return false;
        }
        const Interval bounds = bounds_of_expr_in_scope(simplify(excess), domain_);
        if (!bounds.has_upper_bound()) {
            return false;
        }
        const Expr condition = simplify(bounds.max <= slack);
        if (is_const(condition) || !expr_uses_var(condition, block_) || has_overflowed(condition)) {
            return is_const_one(condition);
        }
        const auto [verdict, is_new] = verdicts_.emplace(condition, false);
        if (!verdict->second) {
            const Interval range = solve_for_inner_interval(condition, block_);
            verdict->second = !range.is_empty() && !has_overflowed(range.min) &&
                              !has_overflowed(range.max) && holds_middle(range, in_doubt);
            if (verdict->second) {
                assumed_.push_back(range);
            }
        }
        return verdict->second;
    }

    bool holds_middle(const Interval &range, InDoubt in_doubt) {
        const auto is_beyond = [&](const Expr &bound, int sign) {
            const std::optional<int64_t> value = typical_.of(bound);
            return value && middle_block_ ? (*value - *middle_block_) * sign >= 0
                                          : in_doubt == InDoubt::Assume;
        };
        return (!range.has_lower_bound() || is_beyond(range.min, -1)) &&
               (!range.has_upper_bound() || is_beyond(range.max, 1));
    }

    /// In the steady state, the operand that moves with the block wins.
    template <typename Extremum>
    Expr visit_extremum(const Extremum *op) {
        Expr a = mutate(op->a), b = mutate(op->b);
        if (const bool a_moves = moves(a); a_moves != moves(b)) {
            const Expr &moving = a_moves ? a : b, &bound = a_moves ? b : a;
            const bool is_min = std::is_same_v<Extremum, Min>;
            if (assume_at_most(is_min ? moving : bound, is_min ? bound : moving, 0,
                               InDoubt::Assume)) {
                return moving;
            }
        }
        return Extremum::make(std::move(a), std::move(b));
    }

    Expr visit(const Min *op) override { return visit_extremum(op); }
    Expr visit(const Max *op) override { return visit_extremum(op); }

    /// Halide's simplifier leaves no `>` or `>=`.
    template <typename Comparison>
    Expr visit_comparison(const Comparison *op, int slack) {
        const bool is_guard = std::exchange(is_guard_, false);
        const Expr a = mutate(op->a), b = mutate(op->b);
        is_guard_ = is_guard;
        if (moves(a) || moves(b)) {
            if (assume_at_most(a, b, slack, is_guard ? InDoubt::Assume : InDoubt::Leave)) {
                return const_true(op->type.lanes());
            }
            if (!is_guard && assume_at_most(b, a, -1 - slack, InDoubt::Leave)) {
                return const_false(op->type.lanes());
            }
        }
        return Comparison::make(a, b);
    }

    Expr visit(const LT *op) override { return visit_comparison(op, -1); }
    Expr visit(const LE *op) override { return visit_comparison(op, 0); }

    Expr visit(const And *op) override {
        const Expr a = mutate(op->a), b = mutate(op->b);
        return is_const_one(a) || is_const_zero(b) ? b
               : is_const(a) || is_const(b)        ? a
                                                   : And::make(a, b);
    }

    Expr visit(const Or *op) override {
        const ScopedValue<bool> guard(is_guard_, false);
        const Expr a = mutate(op->a), b = mutate(op->b);
        return is_const_zero(a) || is_const_one(b) ? b
               : is_const(a) || is_const(b)        ? a
                                                   : Or::make(a, b);
    }

    Expr visit(const Not *op) override {
        const ScopedValue<bool> guard(is_guard_, false);
        const Expr a = mutate(op->a);
        return is_const(a) ? make_bool(is_const_zero(a), op->type.lanes()) : Not::make(a);
    }

    Expr visit(const Variable *op) override {
        const Expr *value = op->type.is_bool() ? scope().find(op->name) : nullptr;
        return value && value->defined() && is_const(*value) ? *value : op;
    }

    Expr visit(const Select *op) override {
        const ScopedValue<bool> guard(is_guard_, false);
        const Expr condition = mutate(op->condition);
        if (is_const_one(condition) || is_const_zero(condition)) {
            return mutate(is_const_one(condition) ? op->true_value : op->false_value);
        }
        return Select::make(condition, mutate(op->true_value), mutate(op->false_value));
    }

    Expr visit(const Call *op) override {
        if (op->is_intrinsic({Call::likely, Call::likely_if_innermost, Call::promise_clamped,
                              Call::unsafe_promise_clamped})) {
            return mutate(op->args[0]);
        }
        if (op->is_intrinsic(Call::if_then_else) && is_const_one(mutate_guard(op->args[0]))) {
            return mutate(op->args[1]);
        }
        const ScopedValue<bool> guard(is_guard_, false);
        return ScopedMutator::visit(op);
    }

    /// A condition that is there to keep the threads of a tail from working.
    Expr mutate_guard(const Expr &condition) {
        const ScopedValue<bool> guard(is_guard_, true);
        return mutate(condition);
    }

    Expr visit(const Load *op) override {
        const ScopedValue<bool> guard(is_guard_, false);
        return make_load(op, op->type, mutate(op->index), mutate_guard(op->predicate),
                         op->alignment);
    }

    Stmt visit(const Store *op) override {
        return make_store(op, mutate(op->value), mutate(op->index), mutate_guard(op->predicate),
                          op->alignment);
    }

    Stmt visit(const IfThenElse *op) override {
        const Expr condition = mutate_guard(op->condition);
        if (is_const_one(condition)) {
            return mutate(op->then_case);
        }
        return IfThenElse::make(condition, mutate(op->then_case), mutate(op->else_case));
    }

    Expr bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        const ScopedValue<bool> guard(is_guard_, false);
        lets.append({name, mutate(value)});
        return expanded(lets.list().back().value);
    }

    /// A loop's variable stands for itself, and ranges over `domain_`.
    Stmt visit(const For *op) override {
        const Expr min = folded(mutate(op->min)), extent = folded(mutate(extent_of(op)));
        // Halide has partitioned the loop, and this is the part for an edge.
        if (as_const_int(extent).value_or(1) <= 0) {
            return Evaluate::make(0);
        }
        const Expr first = expanded(min), last = expanded(min + extent - 1);
        const Interval range = first.defined() && last.defined()
                                   ? Interval(bounds_of_expr_in_scope(first, domain_).min,
                                              bounds_of_expr_in_scope(last, domain_).max)
                                   : Interval::everything();
        const ScopedBinding<Interval> in_domain(domain_, op->name, range);
        const ScopedBinding<Expr> variable(scope(), op->name, Variable::make(Int(32), op->name));
        return with_bounds(op, min, extent, mutate(op->body));
    }

    std::string block_;
    TypicalValues typical_;
    std::optional<int64_t> middle_block_;
    Scope<Interval> domain_;
    std::map<Expr, bool, IRDeepCompare> verdicts_;
    std::vector<Interval> assumed_;
    bool is_guard_ = false;
};

}  // namespace

SteadyState find_steady_state(const ThreadGrid &grid, const Scope<Expr> &host_lets) {
    SteadyState steady = SteadyStateFinder(grid, host_lets).find(with_unique_names(grid.body()));
    steady.body = remove_dead_lets(steady.body);
    return steady;
}

}  // namespace lanewise
