#include "ir/index_tracker.h"

#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/kernel.h"
#include "ir/nodes.h"

#include <algorithm>

namespace lanewise {
namespace {

constexpr int most_expanded_nodes = 100;

/// Counts a shared node each time that it occurs.
bool is_small_tree(const Expr &e, int &budget) {
    const std::vector<Expr> operands = operands_of(e);
    return --budget >= 0 && std::all_of(operands.begin(), operands.end(), [&](const Expr &operand) {
        return is_small_tree(operand, budget);
    });
}

bool fits_an_index(const LinearForm &form) {
    return Int(32).can_represent(form.constant) &&
           std::all_of(form.terms.begin(), form.terms.end(), [](const LinearForm::Term &term) {
               return Int(32).can_represent(term.coefficient);
           });
}

}  // namespace

std::vector<LinearForm> IndexTracker::forms_of(const Expr &index) const {
    const Expr whole = expanded(index);
    std::vector<LinearForm> forms;
    forms.reserve(index.type().lanes());
    for (int lane = 0; lane < index.type().lanes(); lane++) {
        LinearForm form = form_of_lane(whole, lane);
        // A fused loop's `x / 8 * 8 + x % 8` is `x` again.
        for (const LinearForm::Term &term : std::vector(form.terms)) {
            const auto *remainder = term.unknown.as<Mod>();
            const int64_t divisor = remainder ? as_const_int(remainder->b).value_or(0) : 0;
            if (divisor > 0 && form.coefficient_of(Div::make(remainder->a, remainder->b)) ==
                                   divisor * term.coefficient) {
                const LinearForm parts =
                    as_unknown(Div::make(remainder->a, remainder->b)) * divisor +
                    as_unknown(term.unknown);
                form = form + (form_of_lane(remainder->a, 0) - parts) * term.coefficient;
            }
        }
        forms.push_back(std::move(form));
    }
    return forms;
}

LinearForm IndexTracker::form_of_lane(const Expr &e, int lane) const {
    std::optional<LinearForm> form;
    if (const auto *add = e.as<Add>()) {
        form = form_of_lane(add->a, lane) + form_of_lane(add->b, lane);
    } else if (const auto *sub = e.as<Sub>()) {
        form = form_of_lane(sub->a, lane) - form_of_lane(sub->b, lane);
    } else if (const auto *mul = e.as<Mul>(); mul && as_const_int(mul->b)) {
        form = form_of_lane(mul->a, lane) * as_const_int(mul->b).value_or(0);
    } else if (const auto *ramp = e.as<Ramp>()) {
        const int inner = ramp->base.type().lanes();
        form = form_of_lane(ramp->base, lane % inner) +
               form_of_lane(ramp->stride, lane % inner) * (lane / inner);
    } else if (const auto *broadcast = e.as<Broadcast>()) {
        form = form_of_lane(broadcast->value, lane % broadcast->value.type().lanes());
    }
    if (form && fits_an_index(*form)) {
        return *form;
    }
    if (e.type().is_scalar()) {
        return as_unknown(e);
    }
    // Halide's own extraction finds `x / 2 + 1` in a lane of `ramp(x, 1, 4) / 2`.
    const bool is_plain = !any_node(e, [](const Expr &node) {
        return is_hazardous(node) || (node.as<Variable>() && node.type().is_vector());
    });
    return is_plain && !form ? form_of_lane(extract_lane(e, lane), 0)
                             : as_unknown(lane_of(e, lane));
}

LinearForm IndexTracker::as_unknown(const Expr &scalar) const {
    const ConstantInterval range = ranges_.of(scalar);
    return range.is_single_point() && !has_side_effects(scalar)
               ? LinearForm{{}, range.min}
               : LinearForm{{{scalar, 1, range, variation_of(scalar)}}, 0};
}

Expr IndexTracker::expanded(const Expr &e) const {
    if (const auto *variable = e.as<Variable>()) {
        const Known *known = variables_.find(variable->name);
        return known && known->value.defined() ? known->value : e;
    }
    return map_operands(e, [&](const Expr &operand) { return expanded(operand); });
}

Variation IndexTracker::variation_of(const Expr &e) const {
    Variation all;
    for_each_node(e, [&](const Expr &node) {
        const Known *known =
            node.as<Variable>() ? variables_.find(node.as<Variable>()->name) : nullptr;
        const Variation own = known                ? known->variation
                              : is_hazardous(node) ? Variation{true, true}
                                                   : Variation{};
        all = {all.by_lane || own.by_lane, all.in_time || own.in_time};
    });
    return all;
}

void IndexTracker::enter_let(const std::string &name, const Expr &value, Bindings &lets) {
    lets.append({name, mutate(value)});
    int budget = most_expanded_nodes;
    Known known{{}, variation_of(value)};
    if (value.type().element_of() == Int(32) && is_small_tree(value, budget) &&
        !any_node(value, is_hazardous)) {
        known.value = expanded(value);
    }
    budget = most_expanded_nodes;
    if (!known.value.defined() || !is_small_tree(known.value, budget)) {
        // The variable means nothing outside its let, so it may not pass for a constant.
        known = {{}, {known.variation.by_lane, true}};
    }
    ranges_.variables().push(name, ranges_.of(value));
    variables_.push(name, std::move(known));
}

void IndexTracker::leave_let(const std::string &name, Bindings & /*lets*/) {
    ranges_.variables().pop(name);
    variables_.pop(name);
}

Stmt IndexTracker::visit(const For *op) {
    const Variation variation =
        is_gpu(op->for_type)
            ? Variation{ends_with(op->name, gpu_thread_name(0)), false}
            : Variation{variation_of(op->min).by_lane || variation_of(extent_of(op)).by_lane, true};
    const ScopedBinding<ConstantInterval> range(ranges_.variables(), op->name, ranges_.of(op));
    const ScopedBinding<Known> variable(variables_, op->name, {{}, variation});
    return DeviceCodeMutator::visit(op);
}

Stmt IndexTracker::visit(const IfThenElse *op) {
    const Expr condition = mutate(op->condition);
    std::vector<std::string> narrowed;
    narrow_ranges(op->condition, narrowed);
    const Stmt then_case = mutate(op->then_case);
    for (const std::string &name : narrowed) {
        ranges_.variables().pop(name);
    }
    const Stmt else_case = mutate(op->else_case);
    const bool is_same = condition.same_as(op->condition) && then_case.same_as(op->then_case) &&
                         else_case.same_as(op->else_case);
    return is_same ? op : IfThenElse::make(condition, then_case, else_case);
}

void IndexTracker::narrow_ranges(const Expr &condition, std::vector<std::string> &narrowed) {
    if (const auto *both = condition.as<And>()) {
        narrow_ranges(both->a, narrowed);
        narrow_ranges(both->b, narrowed);
        return;
    }
    if (!condition.as<LT>() && !condition.as<LE>()) {
        return;
    }
    const std::vector<Expr> sides = operands_of(condition);
    const auto *variable = sides[0].as<Variable>();
    if (variable && variable->type == Int(32)) {
        const ConstantInterval limit = ranges_.of(sides[1]) - (condition.as<LT>() ? 1 : 0);
        ConstantInterval range = ranges_.of(sides[0]);
        range.max = std::max(range.min, std::min(range.max, limit.max));
        ranges_.variables().push(variable->name, range);
        narrowed.push_back(variable->name);
    }
}

Expr combine_like_terms(const Expr &e) {
    struct WithoutLets : IndexTracker {
        using IndexTracker::forms_of;
    };
    return e.type() == Int(32) ? WithoutLets().forms_of(e)[0].expr() : e;
}

}  // namespace lanewise
