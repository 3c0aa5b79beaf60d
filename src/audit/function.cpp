#include "audit/function.h"

namespace lanewise::auditing {

LatticeValue evaluate(const Function &function, const Node &node,
                      const std::vector<LatticeValue> &facts) {
    if (node.kind == Kind::Constant || node.kind == Kind::InvocationId) {
        return function.facts[node.detail];
    }
    Origins origins = 0;
    for (const NodeId operand : node.operands) {
        if (!facts[operand].is_reached()) {
            return {};
        }
        origins |= facts[operand].origins;
    }

    LatticeValue result = LatticeValue::unknown();
    if (node.kind == Kind::Select) {
        const LatticeValue &condition = facts[node.operands[0]];
        const LatticeValue &if_true = facts[node.operands[1]];
        const LatticeValue &if_false = facts[node.operands[2]];
        result = !condition.is_known()  ? join(if_true, if_false)
                 : condition.value != 0 ? if_true
                                        : if_false;
        origins = result.origins | condition.origins;
    } else if (node.kind == Kind::Operation && !node.operands.empty() &&
               node.operands.size() <= 2) {
        result = fold(node.operation, facts[node.operands.front()], facts[node.operands.back()]);
    }
    // A known value is the same whatever the missing constants are.
    result.origins = result.is_known() ? origins & ~low_bits(missing_spec_bits) : origins;
    return result;
}

}  // namespace lanewise::auditing
