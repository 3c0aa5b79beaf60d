#include "legalize/guard_lets.h"

#include "ir/effects.h"
#include "ir/expressions.h"

#include <map>
#include <set>

namespace lanewise {

void hoist_guarded_lets(const Bindings &arm, const std::vector<Expr> &results,
                        const std::vector<Expr> &conditions, Bindings &outside) {
    using ConditionSet = std::set<size_t>;
    std::map<std::string, ConditionSet> needed_when;
    const auto demand = [&](const Expr &e, const ConditionSet &when) {
        for_each_node(e, [&](const Expr &node) {
            if (const auto *variable = node.as<Variable>()) {
                needed_when[variable->name].insert(when.begin(), when.end());
            }
        });
    };
    const bool one_condition = conditions.size() == 1;
    for (size_t i = 0; i < results.size(); i++) {
        demand(results[i], {one_condition ? 0 : i});
    }
    for (const auto &[name, value] : reverse_view(arm.list())) {
        ConditionSet &when = needed_when[name];
        if (one_condition && has_side_effects(value)) {
            when.insert(0);
        }
        demand(value, when);
    }

    std::map<ConditionSet, Expr> guards;
    for (const auto &[name, value] : arm.list()) {
        const ConditionSet &when = needed_when[name];
        if (when.empty()) {
            continue;
        }
        if (value.as<Shuffle>()) {
            outside.append({name, value});
            continue;
        }
        Expr &guard = guards[when];
        if (!guard.defined()) {
            for (const size_t i : when) {
                guard = guard.defined() ? outside.bind(guard || conditions[i]) : conditions[i];
            }
        }
        outside.append({name, if_then_else(guard, value, make_zero(value.type()))});
    }
}

}  // namespace lanewise
