#include "memory/addresses.h"

#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/kernel.h"
#include "ir/mutator.h"

#include <algorithm>
#include <map>

namespace lanewise {
namespace {

// Larger constants stay in the root, so that sums and products of offsets can't overflow.
constexpr int64_t largest_offset = 1 << 28;

bool is_small(int64_t offset) {
    return std::abs(offset) <= largest_offset;
}

}  // namespace

/// Does arithmetic on addresses. It binds each root once, so lanes that share one keep sharing it.
class AddressTracker::RootBinder {
public:
    RootBinder(AddressTracker &tracker, Bindings &lets) : tracker_(tracker), lets_(lets) {}

    /// `value` is `original` after mutation.
    Expr bind(const Expr &original, const Expr &value) {
        if (value.as<IntImm>()) {
            return value;
        }
        // A copy even of a variable, since a later let may shadow it.
        const std::string name = fresh_name("root");
        tracker_.nodes_.push(name, tracker_.graph_.add(original, tracker_.nodes_));
        lets_.append({name, value});
        return Variable::make(Int(32), name);
    }

    Expr bind_vector(const Expr &value) { return lets_.bind(value, "indices"); }

    Address add(const Address &a, const Address &b) {
        const int64_t offset = int64_t{a.offset} + b.offset;
        const Expr root = !a.root.defined()   ? b.root
                          : !b.root.defined() ? a.root
                                              : combine<Add>(a.root, b.root);
        return settle(root, offset);
    }

    Address scale(const Address &a, int factor) {
        const bool keeps_root = !a.root.defined() || factor == 1;
        const Expr root = keeps_root ? a.root : combine<Mul>(a.root, constant(factor));
        return settle(factor == 0 ? Expr() : root, int64_t{a.offset} * factor);
    }

private:
    Address settle(const Expr &root, int64_t offset) {
        if (is_small(offset)) {
            return {root, static_cast<int>(offset)};
        }
        const Expr wrapped = constant(static_cast<int>(offset));
        return {root.defined() ? combine<Add>(root, wrapped) : wrapped, 0};
    }

    Expr constant(int value) { return constants_.emplace(value, value).first->second; }

    template <typename Op>
    Expr combine(const Expr &a, const Expr &b) {
        Made &made = made_[{IRNodeType{Op::_node_type}, a.get(), b.get()}];
        if (!made.root.defined()) {
            made.value = Op::make(a, b);
            made.root = bind(made.value, made.value);
        }
        return made.root;
    }

    struct Made {
        Expr value;  // keeps the key's nodes alive
        Expr root;
    };

    AddressTracker &tracker_;
    Bindings &lets_;
    std::map<int, Expr> constants_;
    std::map<std::tuple<IRNodeType, const IRNode *, const IRNode *>, Made> made_;
};

std::vector<Cluster> AddressTracker::clusters_of(const Expr &index, const Expr &predicate,
                                                 Bindings &lets) {
    RootBinder roots(*this, lets);
    const Addresses addresses = addresses_of(index, roots);
    const bool may_merge = grouping_of(index, predicate) != Grouping::Masked;
    const Expr zero = 0;
    std::vector<Cluster> clusters;
    for (size_t lane = 0; lane < addresses.size(); lane++) {
        const Expr root = addresses[lane].root.defined() ? addresses[lane].root : zero;
        if (!may_merge || clusters.empty() || !clusters.back().root.same_as(root)) {
            clusters.push_back({root, graph_.add(root, nodes_), {}, static_cast<int>(lane)});
        }
        clusters.back().offsets.push_back(addresses[lane].offset);
    }
    return clusters;
}

Grouping AddressTracker::grouping_of(const Expr &index, const Expr &predicate) const {
    if (in_masked_arm_ || !is_const_one(predicate)) {
        return Grouping::Masked;
    }
    return is_affine(index) ? Grouping::ByRoot : Grouping::Gathered;
}

bool AddressTracker::is_affine(const Expr &e) const {
    if (e.type().is_scalar() || e.as<Ramp>() || e.as<Broadcast>()) {
        return true;
    }
    if (const auto *variable = e.as<Variable>()) {
        const auto *addresses = vector_lets_.find(variable->name);
        return addresses && addresses->has_value();
    }
    const auto *product = e.as<Mul>();
    if (e.as<Add>() || e.as<Sub>() || e.as<Shuffle>() || (product && as_const_int(product->b))) {
        const std::vector<Expr> operands = operands_of(e);
        return std::all_of(operands.begin(), operands.end(),
                           [&](const Expr &operand) { return is_affine(operand); });
    }
    return false;
}

AddressTracker::Addresses AddressTracker::addresses_of(const Expr &e, RootBinder &roots) {
    if (e.type().is_scalar()) {
        return {scalar_address(e, roots)};
    }
    Addresses result;
    if (!is_affine(e)) {
        const Expr gathered = roots.bind_vector(mutate(e));
        for (int lane = 0; lane < e.type().lanes(); lane++) {
            result.push_back({roots.bind(lane_of(gathered, lane), lane_of(gathered, lane))});
        }
    } else if (const auto *variable = e.as<Variable>()) {
        result = vector_lets_.get(variable->name).value_or(Addresses());
    } else if (const auto *ramp = e.as<Ramp>()) {
        const Addresses base = addresses_of(ramp->base, roots);
        const Addresses stride = addresses_of(ramp->stride, roots);
        for (int step = 0; step < ramp->lanes; step++) {
            for (size_t i = 0; i < base.size(); i++) {
                result.push_back(roots.add(base[i], roots.scale(stride[i], step)));
            }
        }
    } else if (const auto *broadcast = e.as<Broadcast>()) {
        const Addresses value = addresses_of(broadcast->value, roots);
        for (int copy = 0; copy < broadcast->lanes; copy++) {
            result.insert(result.end(), value.begin(), value.end());
        }
    } else if (const auto *shuffle = e.as<Shuffle>()) {
        Addresses sources;
        for (const Expr &source : shuffle->vectors) {
            const Addresses part = addresses_of(source, roots);
            sources.insert(sources.end(), part.begin(), part.end());
        }
        for (const int lane : shuffle->indices) {
            result.push_back(sources[lane]);
        }
    } else {
        const std::vector<Expr> operands = operands_of(e);
        result = addresses_of(operands[0], roots);
        const Addresses other = addresses_of(operands[1], roots);
        for (size_t i = 0; i < result.size(); i++) {
            result[i] = e.as<Mul>()
                            ? roots.scale(result[i],
                                          static_cast<int>(as_const_int(operands[1]).value_or(0)))
                            : roots.add(result[i], roots.scale(other[i], e.as<Sub>() ? -1 : 1));
        }
    }
    return result;
}

/// Constants are taken out of the root, so that the taps of a stencil compute the same root.
AddressTracker::Address AddressTracker::scalar_address(const Expr &e, RootBinder &roots) {
    if (const std::optional<int64_t> value = as_const_int(e); value && is_small(*value)) {
        return {Expr(), static_cast<int>(*value)};
    }
    if (const auto *sum = e.as<Add>()) {
        const Address first = scalar_address(sum->a, roots);
        return roots.add(first, scalar_address(sum->b, roots));
    }
    return {roots.bind(e, mutate(e))};
}

const Allocate *AddressTracker::allocation_of(const std::string &buffer) const {
    const Allocate *const *allocation = allocations_.find(buffer);
    return allocation ? *allocation : nullptr;
}

void AddressTracker::enter_let(const std::string &name, const Expr &value, Bindings &lets) {
    std::optional<Addresses> addresses;
    if (value.type().element_of() == Int(32) && value.type().is_vector() && is_affine(value) &&
        !has_side_effects(value)) {
        RootBinder roots(*this, lets);
        addresses = addresses_of(value, roots);
    }
    lets.append({name, mutate(value)});
    nodes_.push(name, graph_.add(value, nodes_));
    vector_lets_.push(name, std::move(addresses));
}

void AddressTracker::leave_let(const std::string &name, Bindings & /*lets*/) {
    nodes_.pop(name);
    vector_lets_.pop(name);
}

Expr AddressTracker::visit(const Call *op) {
    if (!op->is_intrinsic(Call::if_then_else) ||
        without_broadcast(op->args[0]).type().is_scalar()) {
        return Mutator::visit(op);
    }
    std::vector<Expr> args{mutate(op->args[0])};
    const ScopedValue<bool> masked(in_masked_arm_, true);
    for (size_t i = 1; i < op->args.size(); i++) {
        args.push_back(mutate(op->args[i]));
    }
    return with_operands(op, args, op->type.lanes());
}

Stmt AddressTracker::visit(const For *op) {
    const ScopedBinding<LowBitsGraph::Node> node(nodes_, op->name, graph_.loop_variable(op->name));
    const ScopedValue<bool> masked(in_masked_arm_,
                                   in_masked_arm_ || starts_with(op->name, lane_loop_name));
    return DeviceCodeMutator::visit(op);
}

Stmt AddressTracker::visit(const Allocate *op) {
    const ScopedBinding<const Allocate *> allocation(allocations_, op->name, op);
    return DeviceCodeMutator::visit(op);
}

}  // namespace lanewise
