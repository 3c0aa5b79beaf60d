#include "ir/expressions.h"

#include "ir/mutator.h"

#include <unordered_set>

namespace lanewise {

std::vector<Expr> operands_of(const Expr &e) {
    struct Collector : IRGraphVisitor {
        std::vector<Expr> operands;

        using IRGraphVisitor::include;
        void include(const Expr &operand) override {
            operands.reserve(3);  // enough for most nodes, in one allocation
            operands.push_back(operand);
        }
    } collector;
    e.accept(&collector);
    return std::move(collector.operands);
}

bool is_elementwise(const Expr &e) {
    switch (e.node_type()) {
    case IRNodeType::IntImm:
    case IRNodeType::UIntImm:
    case IRNodeType::FloatImm:
    case IRNodeType::StringImm:
    case IRNodeType::Variable:
    case IRNodeType::Load:
    case IRNodeType::Ramp:
    case IRNodeType::Broadcast:
    case IRNodeType::Let:
    case IRNodeType::Shuffle:
    case IRNodeType::VectorReduce:
        return false;
    case IRNodeType::Reinterpret:
        return e.as<Reinterpret>()->value.type().lanes() == e.type().lanes();
    default:
        return true;
    }
}

Expr with_operands(const Expr &e, const std::vector<Expr> &operands, int lanes) {
    const Type type = e.type().with_lanes(lanes);
    if (e.as<Cast>()) {
        return Cast::make(type, operands[0]);
    }
    if (e.as<Reinterpret>()) {
        return Reinterpret::make(type, operands[0]);
    }
    if (const auto *call = e.as<Call>()) {
        return Call::make(type, call->name, operands, call->call_type, call->func,
                          call->value_index, call->image, call->param);
    }
    // Every other node takes its type from its operands, so Halide's mutator can rebuild it.
    auto next = operands.begin();
    return map_operands(e, [&](const Expr & /*operand*/) { return *next++; });
}

Expr broadcast_to(const Expr &e, int lanes) {
    return e.type().lanes() == lanes ? e : Broadcast::make(e, lanes);
}

Expr without_broadcast(const Expr &e) {
    const auto *broadcast = e.as<Broadcast>();
    return broadcast && broadcast->value.type().is_scalar() ? broadcast->value : e;
}

Expr if_then_else(const Expr &condition, const Expr &then_value, const Expr &else_value) {
    return Call::make(then_value.type(), Call::if_then_else, {condition, then_value, else_value},
                      Call::PureIntrinsic);
}

Expr lane_of(const Expr &e, int lane) {
    return e.type().is_scalar() ? e : Shuffle::make({e}, {lane});
}

Expr concat(const std::vector<Expr> &parts) {
    return parts.size() == 1 ? parts[0] : Shuffle::make_concat(parts);
}

bool any_node(const Expr &e, const std::function<bool(const Expr &)> &test) {
    struct Search : IRGraphVisitor {
        std::vector<const Expr *> pending;
        std::unordered_set<const IRNode *> seen;

        using IRGraphVisitor::include;
        void include(const Expr &operand) override {
            // A node with one owner can't be reached twice.
            if (operand.is_sole_reference() || seen.insert(operand.get()).second) {
                pending.push_back(&operand);
            }
        }
    } search;
    for (const Expr *node = &e; !test(*node); search.pending.pop_back()) {
        node->accept(&search);
        if (search.pending.empty()) {
            return false;
        }
        node = search.pending.back();
    }
    return true;
}

void for_each_node(const Expr &e, const std::function<void(const Expr &)> &visit) {
    any_node(e, [&](const Expr &node) {
        visit(node);
        return false;
    });
}

}  // namespace lanewise
