#include "ir/expansion.h"

#include "ir/bindings.h"
#include "ir/effects.h"
#include "ir/expressions.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace lanewise {
namespace {

using UseCounts = std::unordered_map<const IRNode *, int>;

void count_uses(const Expr &e, UseCounts &uses) {
    if (++uses[e.get()] == 1) {
        for (const Expr &operand : operands_of(e)) {
            count_uses(operand, uses);
        }
    }
}

bool is_number(const Expr &e) {
    const std::optional<double> real = as_const_float(e);
    return real ? std::isfinite(*real) : is_const(e) && is_trivial(e) && !e.as<Ramp>();
}

/// The node `e`, or something simpler if some of its operands are constants. That is all it takes
/// to drop the special cases of `pow(x, 2.2f)` that concern the exponent.
Expr folded(const Expr &e) {
    if (!is_elementwise(e) || e.type().is_handle()) {
        return e;
    }
    const std::vector<Expr> operands = operands_of(e);
    if (e.as<Select>() && is_number(operands[0])) {
        const bool holds = is_const_one(operands[0]);
        return has_side_effects(operands[holds ? 2 : 1]) ? e : operands[holds ? 1 : 2];
    }
    if (e.as<And>() || e.as<Or>()) {
        for (int i = 0; i < 2; i++) {
            if (is_number(operands[i]) && !has_side_effects(operands[1 - i])) {
                return is_const_one(operands[i]) == (e.as<And>() != nullptr) ? operands[1 - i]
                                                                             : operands[i];
            }
        }
    }
    if (operands.empty() || !std::all_of(operands.begin(), operands.end(), is_number) ||
        has_own_side_effect(e)) {
        return e;
    }
    const auto *call = e.as<Call>();
    const Expr value =
        simplify(call && call->is_strict_float_intrinsic() ? unstrictify_float(call) : e);
    // Halide's simplifier does not keep the sign of a zero.
    return is_number(value) && !(e.type().is_float() && is_const_zero(value)) ? value : e;
}

class BindSharedNodes : public IRMutator {
public:
    BindSharedNodes(const Expr &root, const std::map<Expr, Expr, ExprCompare> &operands)
        : operands_(operands) {
        count_uses(root, uses_);
    }

    using IRMutator::mutate;
    Expr mutate(const Expr &e) override {
        Expr &result = results_[e.get()];
        if (!result.defined()) {
            const auto operand = e.as<Variable>() ? operands_.find(e) : operands_.end();
            result = operand != operands_.end() ? operand->second : folded(IRMutator::mutate(e));
            if (uses_.at(e.get()) > 1) {
                result = bindings_.bind(result);
            }
        }
        return result;
    }

    const Bindings &bindings() const { return bindings_; }

private:
    const std::map<Expr, Expr, ExprCompare> &operands_;
    UseCounts uses_;
    std::unordered_map<const IRNode *, Expr> results_;
    Bindings bindings_;
};

}  // namespace

Expr Expansion::placeholder(const Expr &operand) {
    if (is_trivial(operand)) {
        return operand;
    }
    Expr variable = Variable::make(operand.type(), "operand." + unique_name('o'));
    operands_.emplace(variable, operand);
    return variable;
}

Expr Expansion::finish(const Expr &result) const {
    BindSharedNodes binder(result, operands_);
    const Expr body = binder.mutate(result);
    return binder.bindings().wrap(body);
}

}  // namespace lanewise
