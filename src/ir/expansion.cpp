#include "ir/expansion.h"

#include "ir/bindings.h"
#include "ir/expressions.h"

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
            result = operand != operands_.end() ? operand->second : IRMutator::mutate(e);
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
