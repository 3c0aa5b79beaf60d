#include "control/trip_bounds.h"

#include "control/control_statements.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/nodes.h"

#include <algorithm>

namespace lanewise {
namespace {

/// Replaces what Halide's interval arithmetic must not see by a variable that may have any value
/// of its type. Halide takes a load to be its own bound, and is unsound on some vectors.
class Obscurer : public Mutator {
public:
    explicit Obscurer(Scope<Interval> &scope) : scope_(scope) {}

    using Mutator::mutate;
    Expr mutate(const Expr &e) override {
        const std::vector<Expr> operands = operands_of(e);
        if (!is_hazardous(e) && !is_check(e) &&
            std::all_of(operands.begin(), operands.end(),
                        [](const Expr &operand) { return operand.type().is_scalar(); })) {
            return mutate_operands(e);
        }
        const std::string name = unique_name('u');
        const Type type = e.type();
        scope_.push(name, type.is_int_or_uint() && type.bits() < 32
                              ? Interval(type.min(), type.max())
                              : Interval::everything());
        return Variable::make(type, name);
    }

private:
    Scope<Interval> &scope_;
};

}  // namespace

Expr uniform_trip_bound(const For *loop, const std::vector<Stmt> &enclosing,
                        const Uniformity &uniformity) {
    Scope<Interval> scope;
    const auto bounds = [&](const Expr &e) {
        const Interval found = bounds_of_expr_in_scope(Obscurer(scope).apply(e), scope);
        return Interval(found.has_lower_bound() ? simplify(found.min) : found.min,
                        found.has_upper_bound() ? simplify(found.max) : found.max);
    };
    for (const Stmt &outer : enclosing) {
        const Uniformity::Facts &facts = uniformity.of(outer);
        if (const auto *let = outer.as<LetStmt>()) {
            if (facts.value && let->value.type().is_scalar()) {
                scope.push(let->name, bounds(let->value));
            }
        } else if (const auto *range = outer.as<For>();
                   facts.loop_min ||
                   (is_gpu(range->for_type) && range->for_type != ForType::GPUBlock)) {
            scope.push(range->name,
                       {bounds(range->min).min, bounds(range->min + extent_of(range) - 1).max});
        }
    }
    const Interval extent = bounds(extent_of(loop));
    const bool is_usable = extent.has_upper_bound() &&
                           as_const_int(extent.max).value_or(0) <= max_padded_trip_count &&
                           !any_node(extent.max, is_hazardous);
    return is_usable ? extent.max : Expr();
}

}  // namespace lanewise
