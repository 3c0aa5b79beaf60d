#include "optimize/loop_over_masked_lanes.h"

#include "ir/bindings.h"
#include "ir/dead_lets.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "ir/unique_names.h"
#include "optimize/lane_loop.h"

namespace lanewise {
namespace {

// A mask from memory can be false anywhere in the image. With few lanes, branches are then faster.
constexpr int most_lanes_to_branch_on = 8;

/// The vector of bools that decides which lanes of the node `e` are evaluated, if there is one.
Expr mask_of(const Expr &e) {
    const Call *lazy = Call::as_intrinsic(e, {Call::if_then_else});
    const Expr mask = lazy ? lazy->args[0] : is_load(e) ? e.as<Load>()->predicate : Expr();
    return mask.defined() && without_broadcast(mask).type().is_vector() ? mask : Expr();
}

std::vector<Expr> masks_in(const Stmt &s) {
    std::vector<Expr> masks;
    for_each_expression(s, [&](const Expr &e) {
        if (const Expr mask = mask_of(e); mask.defined()) {
            masks.push_back(mask);
        }
    });
    for_each_statement(s, [&](const Stmt &node) {
        if (const auto *store = node.as<Store>();
            store && without_broadcast(store->predicate).type().is_vector()) {
            masks.push_back(store->predicate);
        }
    });
    return masks;
}

Stmt statement_of(const Step &step) {
    const auto *let = std::get_if<Bindings::Binding>(&step);
    return let ? Evaluate::make(let->value) : std::get<Stmt>(step);
}

bool is_let_or_store(const Step &step) {
    return !std::holds_alternative<Stmt>(step) || std::get<Stmt>(step).as<Store>();
}

/// The same code for the case that every mask is true in all lanes.
class RemoveMasks : public Mutator {
public:
    using Mutator::mutate;

    Expr mutate(const Expr &e) override {
        if (!mask_of(e).defined()) {
            return mutate_operands(e);
        }
        const auto *load = e.as<Load>();
        return load ? make_load(load, load->type, mutate(load->index), {}, load->alignment)
                    : mutate(e.as<Call>()->args[1]);
    }

private:
    using Mutator::visit;

    Stmt visit(const Store *op) override {
        const bool is_masked = without_broadcast(op->predicate).type().is_vector();
        const Expr value = mutate(op->value);
        return make_store(op, value, mutate(op->index), is_masked ? Expr() : op->predicate,
                          op->alignment);
    }
};

class MaskLooper {
public:
    explicit MaskLooper(const Stmt &kernel) : memory_(find_kernel_memory(kernel)) {}

    Stmt rewrite(const Stmt &s) {
        if (const auto *branch = s.as<IfThenElse>()) {
            return rewrite_branch(branch);
        }
        if (const auto *loop = s.as<For>()) {
            loops_behind_[loop->name] = {loop->name};
        }
        if (s.as<LetStmt>() || s.as<Block>() || s.as<Store>()) {
            return rewrite_straight_line(s);
        }
        return s.as<Atomic>() ? s
                              : map_children(s, [&](const Stmt &child) { return rewrite(child); });
    }

private:
    using Names = std::set<std::string>;

    struct Output {
        std::vector<Step> steps;
        std::vector<std::pair<std::string, Type>> arrays;
    };

    /// Halide's own test for a full vector has unmasked code in one arm and the tail in the other.
    Stmt rewrite_branch(const IfThenElse *op) {
        const Stmt then_case = rewrite(op->then_case);
        if (!op->else_case.defined()) {
            return IfThenElse::make(op->condition, then_case);
        }
        const ScopedValue<Names> tested(
            tested_loops_, masks_in(op->then_case).empty() ? loops_behind(op->condition) : Names());
        return IfThenElse::make(op->condition, then_case, rewrite(op->else_case));
    }

    Stmt rewrite_straight_line(const Stmt &s) {
        const std::vector<Step> steps = steps_with_lets_lifted(s);
        std::map<std::string, size_t> last_use;
        for (size_t i = 0; i < steps.size(); i++) {
            for_each_expression(statement_of(steps[i]), [&](const Expr &e) {
                if (e.as<Variable>()) {
                    last_use[e.as<Variable>()->name] = i;
                }
            });
            if (const auto *let = std::get_if<Bindings::Binding>(&steps[i])) {
                lets_[let->name] = let->value;
                loops_behind_[let->name] = loops_behind(let->value);
            }
        }

        Output out;
        for (size_t i = 0, tried_until = 0; i < steps.size(); i++) {
            if (!is_let_or_store(steps[i])) {
                out.steps.emplace_back(rewrite(std::get<Stmt>(steps[i])));
                continue;
            }
            if (!is_worth_a_loop(steps[i])) {
                out.steps.push_back(steps[i]);
                continue;
            }
            if (i >= tried_until) {
                tried_until = end_of_run(steps, i, last_use);
                const auto begin = steps.begin();
                if (add_loop({begin + i, begin + tried_until}, out)) {
                    i = tried_until - 1;
                    continue;
                }
            }
            add_alone(steps[i], out);
        }

        Stmt result = assemble(out.steps);
        for (const auto &[name, type] : out.arrays) {
            result = make_array(name, type.element_of(), MemoryType::Stack, type.lanes(),
                                Block::make(result, Free::make(name)));
        }
        return result;
    }

    /// Halide binds a masked step's common subexpressions inside its value.
    static std::vector<Step> steps_with_lets_lifted(const Stmt &s) {
        std::vector<Step> steps;
        const auto lift = [&](Expr value) {
            for (; const auto *let = value.as<Let>(); value = Expr(let->body)) {
                steps.emplace_back(Bindings::Binding{let->name, let->value});
            }
            return value;
        };
        for (const Step &step : steps_of(s)) {
            if (!is_let_or_store(step) || masks_in(statement_of(step)).empty()) {
                steps.push_back(step);
            } else if (const auto *let = std::get_if<Bindings::Binding>(&step)) {
                const Expr value = lift(let->value);
                steps.emplace_back(Bindings::Binding{let->name, value});
            } else {
                const auto *store = std::get<Stmt>(step).as<Store>();
                const Expr value = lift(store->value);
                steps.emplace_back(
                    make_store(store, value, store->index, store->predicate, store->alignment));
            }
        }
        return steps;
    }

    /// One past the shortest run from `first` that ends in a store and whose vectors have no later
    /// use.
    static size_t end_of_run(const std::vector<Step> &steps, size_t first,
                             const std::map<std::string, size_t> &last_use) {
        size_t last = first;
        for (size_t i = first; i <= last; i++) {
            if (const auto *let = std::get_if<Bindings::Binding>(&steps[i])) {
                const auto use = last_use.find(let->name);
                last = std::max(
                    {last, i + 1,
                     use == last_use.end() || let->value.type().is_scalar() ? i : use->second});
            }
        }
        return last + 1;
    }

    bool is_worth_a_loop(const Step &step) const {
        const std::vector<Expr> masks = masks_in(statement_of(step));
        return std::any_of(masks.begin(), masks.end(), [&](const Expr &mask) {
            return mask.type().lanes() > most_lanes_to_branch_on || !comes_from_memory(mask);
        });
    }

    /// For a step that can't share a loop with its neighbours: its value goes into an array.
    void add_alone(const Step &step, Output &out) {
        const auto *let = std::get_if<Bindings::Binding>(&step);
        const auto *store = let ? nullptr : std::get<Stmt>(step).as<Store>();
        Expr value = let ? let->value : store->value;
        const Type type = type_in_array(value.type());
        const std::string array = fresh_name("lanewise.lanes");
        if (type.is_vector() && !masks_in(Evaluate::make(value)).empty()) {
            const Expr all = Ramp::make(0, 1, type.lanes());
            if (add_loop({make_store(array, cast(type, value), all)}, out)) {
                out.arrays.emplace_back(array, type);
                staged_.insert(array);
                value = cast(value.type(), make_load(array, type, all));
            }
        }
        const std::string name = let ? let->name : array + ".value";
        out.steps.emplace_back(Bindings::Binding{name, value});
        lets_[name] = value;
        if (store) {
            const Stmt rest = make_store(store, Variable::make(value.type(), name), store->index,
                                         store->predicate, store->alignment);
            if (masks_in(rest).empty() || !add_loop({rest}, out)) {
                out.steps.emplace_back(rest);
            }
        }
    }

    bool add_loop(const std::vector<Step> &steps, Output &out) const {
        if (!std::all_of(steps.begin(), steps.end(), is_let_or_store)) {
            return false;
        }
        const auto is_stable = [&](const std::string &name) {
            const DeviceBuffer *buffer = memory_.find_buffer(name);
            return buffer ? !buffer->written : staged_.count(name) != 0;
        };
        const int lanes = std::get<Stmt>(steps.back()).as<Store>()->value.type().lanes();
        const std::optional<LaneLoop> looped =
            lanes > 1 ? make_lane_loop(steps, lanes, lets_, is_stable) : std::nullopt;
        if (!looped) {
            return false;
        }
        const Stmt vector_form = assemble(looped->vector_form);
        const Expr is_full = test_for_full_vectors(vector_form);
        out.steps.insert(out.steps.end(), looped->prologue.begin(), looped->prologue.end());
        out.steps.emplace_back(
            is_full.defined()
                ? IfThenElse::make(is_full, RemoveMasks().apply(vector_form), looped->loop)
                : looped->loop);
        return true;
    }

    /// Undefined if that can't be tested ahead of `s`, or is known to be false.
    Expr test_for_full_vectors(const Stmt &s) const {
        Scope<> own_lets;
        for_each_statement(s, [&](const Stmt &node) {
            if (node.as<LetStmt>()) {
                own_lets.push(node.as<LetStmt>()->name);
            }
        });
        for_each_expression(s, [&](const Expr &node) {
            if (node.as<Let>()) {
                own_lets.push(node.as<Let>()->name);
            }
        });
        std::vector<Expr> distinct;
        Expr test;
        for (const Expr &mask : masks_in(s)) {
            const Names loops = loops_behind(mask);
            const bool is_tested =
                !tested_loops_.empty() && std::includes(tested_loops_.begin(), tested_loops_.end(),
                                                        loops.begin(), loops.end());
            if (is_tested || comes_from_memory(mask) || expr_uses_vars(mask, own_lets)) {
                return {};
            }
            const auto is_same = [&](const Expr &other) { return equal(other, mask); };
            if (std::none_of(distinct.begin(), distinct.end(), is_same)) {
                distinct.push_back(mask);
                test = test.defined() ? And::make(test, all_lanes(mask)) : all_lanes(mask);
            }
        }
        return test;
    }

    /// A comparison of ramps holds everywhere if it does at both ends. The legalizer computes only
    /// the lanes that are used.
    Expr all_lanes(const Expr &mask) const {
        const Expr value = resolved(mask);
        if (const auto *both = value.as<And>()) {
            return And::make(all_lanes(both->a), all_lanes(both->b));
        }
        const std::vector<Expr> sides = operands_of(value);
        if ((value.as<LT>() || value.as<LE>()) && is_linear(sides[0]) && is_linear(sides[1])) {
            const auto at = [&](int lane) {
                return with_operands(value, {lane_of(sides[0], lane), lane_of(sides[1], lane)}, 1);
            };
            return And::make(at(0), at(mask.type().lanes() - 1));
        }
        return VectorReduce::make(VectorReduce::And, mask, 1);
    }

    /// Halide narrows a ramp of constants where it fits, and int32 ramps don't overflow.
    bool is_linear(const Expr &e) const {
        const Expr value = resolved(e);
        const auto *narrowed = value.as<Cast>();
        const auto *ramp = (narrowed ? narrowed->value : value).as<Ramp>();
        if (!ramp || ramp->base.type() != Int(32)) {
            return without_broadcast(value).type().is_scalar();
        }
        const std::optional<int64_t> first = as_const_int(ramp->base),
                                     step = as_const_int(ramp->stride);
        return !narrowed ||
               (first && step && value.type().is_int() && value.type().can_represent(*first) &&
                value.type().can_represent(*first + *step * (ramp->lanes - 1)));
    }

    Expr resolved(const Expr &e) const {
        const auto let = e.as<Variable>() ? lets_.find(e.as<Variable>()->name) : lets_.end();
        return let == lets_.end() ? e : resolved(let->second);
    }

    /// Whether the lanes of `mask` differ by what is loaded for them.
    bool comes_from_memory(const Expr &mask) const {
        Names seen;
        const std::function<bool(const Expr &)> test = [&](const Expr &node) {
            const auto *variable = node.type().is_vector() ? node.as<Variable>() : nullptr;
            const auto let = variable && seen.insert(variable->name).second
                                 ? lets_.find(variable->name)
                                 : lets_.end();
            return is_load(node) || (let != lets_.end() && any_node(let->second, test));
        };
        return any_node(mask, test) || has_side_effects(mask);
    }

    /// The loops whose variables `e` is computed from.
    Names loops_behind(const Expr &e) const {
        Names loops;
        for_each_node(e, [&](const Expr &node) {
            const auto known = node.as<Variable>() ? loops_behind_.find(node.as<Variable>()->name)
                                                   : loops_behind_.end();
            if (known != loops_behind_.end()) {
                loops.insert(known->second.begin(), known->second.end());
            }
        });
        return loops;
    }

    KernelMemory memory_;
    LetValues lets_;
    std::map<std::string, Names> loops_behind_;
    Names tested_loops_;  // those behind the test for a full vector that has failed here
    Names staged_;        // the arrays of `add_alone`, which are written once
};

}  // namespace

Stmt loop_over_masked_lanes(const Stmt &kernel) {
    if (masks_in(kernel).empty()) {
        return kernel;
    }
    const Stmt unshadowed = with_unique_names(kernel);
    return remove_dead_lets(MaskLooper(unshadowed).rewrite(unshadowed));
}

}  // namespace lanewise
