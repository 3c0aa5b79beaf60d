#include "lanes/reduce_across_lanes.h"

#include "control/control_statements.h"
#include "control/uniformity.h"
#include "ir/access_ranges.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "ir/subwords.h"
#include "ir/unique_names.h"

#include <algorithm>

namespace lanewise {
namespace {

constexpr int least_terms = 16;
constexpr int least_helpers = 4;
constexpr int most_helpers = 32;

Expr has_subgroups() {
    return make_intrinsic(Intrinsic::HasFullSubgroups, Bool(), {1});
}

bool admits_only_first_lane(const Expr &condition) {
    if (const auto *both = condition.as<And>()) {
        return admits_only_first_lane(both->a) || admits_only_first_lane(both->b);
    }
    return equal(condition, LT::make(Variable::make(Int(32), gpu_thread_name(0)), 1));
}

/// `for r: lets; total = combine(total, term)`, where `total` stays one element.
struct SerialReduction {
    const For *loop;
    const Store *store;
    Expr total;
    Expr term;  ///< With the lets around it.

    Expr combine(const Expr &a, const Expr &b) const {
        return with_operands(store->value, {a, b}, 1);
    }

    Expr identity() const {
        const Type type = term.type();
        return store->value.as<Add>()   ? make_zero(type)
               : store->value.as<Min>() ? type.max()
                                        : type.min();
    }

    static std::optional<SerialReduction> match(const For *loop) {
        Bindings lets;
        Scope<> changing;
        changing.push(loop->name);
        Stmt body = loop->body;
        for (; const auto *let = body.as<LetStmt>(); body = Stmt(let->body)) {
            lets.append({let->name, let->value});
            changing.push(let->name);
        }
        const auto *store = body.as<Store>();
        if (!store || store->value.type().bits() != 32 || store->value.type().is_vector() ||
            !(store->value.as<Add>() || store->value.as<Min>() || store->value.as<Max>()) ||
            !is_const_one(store->predicate) || expr_uses_vars(store->index, changing) ||
            any_node(store->index, is_hazardous)) {
            return std::nullopt;
        }
        const std::vector<Expr> sides = operands_of(store->value);
        for (const size_t side : {0, 1}) {
            const auto *load = sides[side].as<Load>();
            if (load && load->name == store->name && equal(load->index, store->index)) {
                return SerialReduction{loop, store, load, lets.wrap(sides[1 - side])};
            }
        }
        return std::nullopt;
    }
};

/// Rewrites one branch that only the first thread of each row takes.
class BranchHelper {
public:
    BranchHelper(const IfThenElse *branch, const KernelMemory &memory, const AccessRanges &ranges,
                 int helpers)
        : branch_(branch), memory_(memory), ranges_(ranges), helpers_(helpers) {}

    Stmt rewrite() {
        const Stmt own = in_branch(branch_);
        if (help_.empty()) {
            return branch_;
        }
        // The helpers read what the first thread would have, but they aren't that thread.
        const Stmt help = Block::make({Barrier{0}.make(), sequence(help_), Barrier{0}.make()});
        return make_array(results_, UInt(32), MemoryType::Register, static_cast<int>(help_.size()),
                          Block::make(IfThenElse::make(has_subgroups(), help), own));
    }

private:
    Stmt in_branch(const Stmt &s) {
        const auto *inner = s.as<IfThenElse>();
        if (s.as<Store>() || s.as<For>() || s.as<Atomic>() ||
            (inner && inner->else_case.defined())) {
            for_each_statement(s, [&](const Stmt &node) {
                if (node.as<Store>()) {
                    stored_.push_back(ranges_.of(node.get()));
                }
            });
            const std::optional<SerialReduction> reduction =
                s.as<For>() ? SerialReduction::match(s.as<For>()) : std::nullopt;
            return reduction && can_help(*reduction) ? with_help(*reduction) : s;
        }
        path_.push_back(s);
        Stmt result = map_children(s, [&](const Stmt &child) { return in_branch(child); });
        path_.pop_back();
        return result;
    }

    /// `work` under the lets and branches that lead to the loop.
    Stmt on_path(Stmt work) const {
        for (const Stmt &outer : reverse_view(path_)) {
            if (const auto *let = outer.as<LetStmt>(); let && stmt_uses_var(work, let->name)) {
                work = LetStmt::make(let->name, let->value, work);
            } else if (const auto *branch = outer.as<IfThenElse>()) {
                work = IfThenElse::make(branch->condition, work);
            }
        }
        return work;
    }

    bool is_shared(const std::string &name) const {
        return std::any_of(memory_.shared.begin(), memory_.shared.end(),
                           [&](const Allocate *array) { return array->name == name; });
    }

    /// Whether another thread can evaluate the terms, ahead of the branch.
    bool can_help(const SerialReduction &reduction) const {
        const auto is_out_of_reach = [&](const Expr &e) {
            const auto *load = e.as<Load>();
            if (!load) {
                return has_own_side_effect(e);
            }
            return !(is_shared(load->name) || memory_.find_buffer(load->name)) ||
                   std::any_of(stored_.begin(), stored_.end(),
                               [&](const AccessRanges::Access &store) {
                                   return store.overlaps(ranges_.of(load));
                               });
        };
        const auto reads_shared = [&](const Expr &e) {
            return is_load(e) && is_shared(e.as<Load>()->name);
        };
        return as_const_int(extent_of(reduction.loop)).value_or(least_terms) >= least_terms &&
               any_node(reduction.term, reads_shared) &&
               !any_expression(on_path(with_body(reduction.loop, Evaluate::make(reduction.term))),
                               is_out_of_reach);
    }

    Stmt with_help(const SerialReduction &reduction) {
        const Type type = reduction.term.type();
        const int cell = static_cast<int>(help_.size());
        const Expr result = as_bits_of(type, make_load(results_, UInt(32), cell));
        const auto set_result = [&](const Expr &value) {
            return make_store(results_, as_bits_of(UInt(32), value), cell);
        };

        Bindings lets;
        const Expr size = make_intrinsic(Intrinsic::SubgroupSize, UInt(32), {});
        const Expr count = lets.bind(cast<int32_t>(min(size, helpers_)), "helpers");
        const Expr helper = Variable::make(Int(32), fresh_name("helper"));
        lets.append({helper.as<Variable>()->name, Variable::make(Int(32), gpu_thread_name(0))});

        const For *loop = reduction.loop;
        const Expr turn = Variable::make(Int(32), fresh_name(loop->name));
        const Expr position = turn * count + helper, terms = extent_of(loop);
        // The clamp changes nothing, but shows which elements are read.
        const Stmt step = LetStmt::make(loop->name, loop->min + clamp(position, 0, terms - 1),
                                        set_result(reduction.combine(result, reduction.term)));
        const Stmt share = make_loop(turn.as<Variable>()->name, (terms + count - 1) / count,
                                     IfThenElse::make(position < terms, step));

        Bindings rounds;
        Expr total = rounds.bind(result, "total");
        for (int distance = 1; distance < helpers_; distance *= 2) {
            const Expr partner =
                (make_intrinsic(Intrinsic::ThreadInSubgroup, UInt(32), {}) ^ distance) & (size - 1);
            const Expr other = rounds.bind(
                make_intrinsic(Intrinsic::Exchange, type, {total, partner}), "exchanged");
            total = rounds.bind(select(distance < count, reduction.combine(total, other), total),
                                "total");
        }
        help_.push_back(lets.wrap(Block::make(
            {set_result(reduction.identity()),
             IfThenElse::make(helper < count, substitute(gpu_thread_name(0), 0, on_path(share))),
             rounds.wrap(set_result(total))})));
        return IfThenElse::make(has_subgroups(),
                                make_store(reduction.store,
                                           reduction.combine(reduction.total, result),
                                           reduction.store->index),
                                loop);
    }

    const IfThenElse *branch_;
    const KernelMemory &memory_;
    const AccessRanges &ranges_;
    int helpers_;
    std::string results_ = fresh_name("reduced");
    std::vector<Stmt> path_;
    std::vector<AccessRanges::Access> stored_;  // by the branch so far
    std::vector<Stmt> help_;
};

bool is_first_lanes_loop(const Stmt &s) {
    const auto *branch = s.as<IfThenElse>();
    return branch && admits_only_first_lane(branch->condition) && has_statement<For>(s) &&
           !find_statement(s, is_collective_statement).defined();
}

}  // namespace

Stmt reduce_across_lanes(const Stmt &kernel, const DeviceProfile &device) {
    const BlockShape block(kernel);
    // The largest power of two that divides a row's length.
    const int helpers = std::min(block.extent(0) & -block.extent(0), most_helpers);
    Contains has_candidate(is_first_lanes_loop);
    if (!device.has_subgroups || device.float_mode == FloatMode::Strict || !block.size() ||
        helpers < least_helpers || !has_candidate(kernel) ||
        find_statement(kernel, is_early_exit).defined()) {
        return kernel;
    }
    const Stmt renamed = with_unique_names(kernel);
    const KernelMemory memory = find_kernel_memory(renamed);
    const AccessRanges ranges(renamed);
    const Uniformity uniformity(renamed, device.control, Uniformity::Among::Row);
    const std::function<Stmt(const Stmt &)> rewrite = [&](const Stmt &s) {
        // A whole row has to be there to help.
        if (!has_candidate(s) || uniformity.of(s).control) {
            return s;
        }
        return is_first_lanes_loop(s)
                   ? BranchHelper(s.as<IfThenElse>(), memory, ranges, helpers).rewrite()
                   : map_children(s, rewrite);
    };
    const Stmt result = rewrite(renamed);
    return result.same_as(renamed) ? kernel : result;
}

}  // namespace lanewise
