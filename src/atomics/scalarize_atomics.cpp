#include "atomics/scalarize_atomics.h"

#include "ir/bindings.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/reductions.h"
#include "ir/reinterpret.h"

#include <map>

namespace lanewise {
namespace {

/// Builds the value of one atomic Store, a lane at a time.
class LaneUpdates {
public:
    /// `store` has no Let in it, but may share nodes.
    LaneUpdates(const Store *store, Bindings &outside) : store_(store), outside_(outside) {}

    Stmt make(int lane, const std::string &producer) {
        index_ = outside_.bind(hoisted_lane(store_->index, lane), "index");
        lane_ = lane;
        const Expr value = lane_in_scope(store_->value, lane);
        const Stmt update = Atomic::make(producer, "", make_store(store_, value, index_));
        return is_const_one(store_->predicate)
                   ? update
                   : IfThenElse::make(hoisted_lane(store_->predicate, lane), update);
    }

private:
    /// A lane of `e`, with the lets that it needs around it.
    Expr lane_in_scope(const Expr &e, int lane) {
        const ScopedValue<Bindings> lets(inside_, {});
        const ScopedValue<decltype(lanes_)> known(lanes_, lanes_);
        const Expr value = build_lane(e, lane);
        return inside_.wrap(value);
    }

    Expr build_lane(const Expr &e, int lane) {
        if (!stays_inside(e)) {
            return hoisted_lane(e, lane);
        }
        if (const auto known = lanes_.find({e.get(), lane}); known != lanes_.end()) {
            return known->second;
        }
        const Expr value = build_node(e, lane);
        const bool shared = uses_[e.get()] > 1;
        return shared ? lanes_[{e.get(), lane}] = inside_.bind(value) : value;
    }

    Expr build_node(const Expr &e, int lane) {
        if (const auto *load = e.as<Load>()) {
            const bool updated =
                load->name == store_->name && (e.type().is_scalar() || lane == lane_) &&
                graph_equal(without_broadcast(load->index), without_broadcast(store_->index));
            if (updated) {
                return make_load(load, load->type, index_);
            }
            const Expr predicate = build_lane(load->predicate, lane);
            return make_load(load, load->type, build_lane(load->index, lane), predicate);
        }
        if (const auto *broadcast = e.as<Broadcast>()) {
            return build_lane(broadcast->value, lane % broadcast->value.type().lanes());
        }
        if (const auto *ramp = e.as<Ramp>()) {
            const int width = ramp->base.type().lanes();
            const Expr base = build_lane(ramp->base, lane % width);
            return base +
                   build_lane(ramp->stride, lane % width) * make_const(base.type(), lane / width);
        }
        if (const auto *shuffle = e.as<Shuffle>()) {
            const auto [source, source_lane] = shuffle->vector_and_lane_indices()[lane];
            return build_lane(shuffle->vectors[source], source_lane);
        }
        if (!is_elementwise(e)) {
            const auto *reduce = e.as<VectorReduce>();
            expansions_.push_back(substitute_in_all_lets(
                reduce ? expand_reduction(reduce) : expand_reinterpret(e.as<Reinterpret>())));
            return build_lane(expansions_.back(), lane);
        }
        const bool lazy = Call::as_intrinsic(e, {Call::if_then_else}) != nullptr;
        std::vector<Expr> operands;
        for (const Expr &operand : operands_of(e)) {
            const int operand_lane = operand.type().is_scalar() ? 0 : lane;
            const bool guarded = lazy && !operands.empty();
            const ScopedValue<bool> in_arm(in_lazy_arm_, in_lazy_arm_ || guarded);
            operands.push_back(guarded ? lane_in_scope(operand, operand_lane)
                                       : build_lane(operand, operand_lane));
        }
        return with_operands(e, operands, 1);
    }

    Expr hoisted_lane(const Expr &e, int lane) {
        const Expr value = without_broadcast(e);
        Expr &hoisted = hoisted_[value.get()];
        if (!hoisted.defined()) {
            hoisted = outside_.bind(value);
        }
        return lane_of(hoisted, lane);
    }

    struct Reads {
        bool updated_buffer = false;
        bool memory = false;
    };

    Reads reads(const Expr &e) {
        if (const auto known = reads_.find(e.get()); known != reads_.end()) {
            return known->second;
        }
        const auto *load = e.as<Load>();
        Reads result{load && load->name == store_->name, load || has_own_side_effect(e)};
        for (const Expr &operand : operands_of(e)) {
            const Reads inner = reads(operand);
            uses_[operand.get()]++;
            result.updated_buffer |= inner.updated_buffer;
            result.memory |= inner.memory;
        }
        return reads_[e.get()] = result;
    }

    bool stays_inside(const Expr &e) {
        return in_lazy_arm_ ? reads(e).memory : reads(e).updated_buffer;
    }

    const Store *store_;
    Bindings &outside_;
    Bindings inside_;
    Expr index_;
    int lane_ = 0;
    bool in_lazy_arm_ = false;
    std::vector<Expr> expansions_;  // keeps alive the nodes that the maps below point to
    std::map<const IRNode *, Reads> reads_;
    std::map<const IRNode *, int> uses_;
    std::map<const IRNode *, Expr> hoisted_;
    std::map<std::pair<const IRNode *, int>, Expr> lanes_;
};

/// Replaces the lets that read one buffer by their values, as shared nodes, and moves the other
/// lets of an expression out of it.
class ExposeReads : public IRGraphMutator {
public:
    ExposeReads(const std::string &buffer, Bindings &outside)
        : buffer_(buffer), outside_(outside) {}

    /// Takes in a LetStmt, which stays where it is.
    void see_let(const Bindings::Binding &let) {
        const Expr value = mutate(let.value);
        if (reads_buffer(value)) {
            values_.push(let.name, value);
        }
    }

private:
    using IRGraphMutator::visit;

    Expr visit(const Variable *op) override {
        const Expr *value = values_.find(op->name);
        return value ? *value : op;
    }

    Expr visit(const Let *op) override {
        const Expr value = mutate(op->value);
        const bool stays = in_lazy_arm_ || reads_buffer(value);
        // A node that was seen outside the let may mean something else inside it.
        ExposeReads inner(buffer_, outside_);
        inner.in_lazy_arm_ = in_lazy_arm_;
        inner.values_.set_containing_scope(&values_);
        inner.values_.push(op->name, stays ? value : outside_.bind(value, op->name));
        return inner.mutate(op->body);
    }

    Expr visit(const Call *op) override {
        const ScopedValue<bool> lazy(in_lazy_arm_,
                                     in_lazy_arm_ || op->is_intrinsic(Call::if_then_else));
        return IRGraphMutator::visit(op);
    }

    bool reads_buffer(const Expr &e) const {
        return any_node(e, [&](const Expr &node) {
            return node.as<Load>() && node.as<Load>()->name == buffer_;
        });
    }

    const std::string &buffer_;
    Bindings &outside_;
    Scope<Expr> values_;
    bool in_lazy_arm_ = false;
};

class ScalarizeAtomics : public Mutator {
public:
    using Mutator::mutate;
    Expr mutate(const Expr &e) override { return e; }

private:
    using Mutator::visit;

    Stmt visit(const Atomic *op) override {
        if (!op->mutex_name.empty()) {
            return op;
        }
        const ScopedValue<const Atomic *> atomic(atomic_, op);
        return mutate(op->body);
    }

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, value});
        if (atomic_) {
            lets_.push_back({name, value});
        }
    }

    void leave_let(const std::string & /*name*/, Bindings & /*lets*/) override {
        if (atomic_) {
            lets_.pop_back();
        }
    }

    Stmt visit(const Store *op) override {
        if (!atomic_) {
            return op;
        }
        Bindings outside;
        ExposeReads expose(op->name, outside);
        for (const Bindings::Binding &let : lets_) {
            expose.see_let(let);
        }
        const Stmt store = expose.mutate(op);
        LaneUpdates updates(store.as<Store>(), outside);
        std::vector<Stmt> lanes;
        for (int lane = 0; lane < op->value.type().lanes(); lane++) {
            lanes.push_back(updates.make(lane, atomic_->producer_name));
        }
        return outside.wrap(Block::make(lanes));
    }

    const Atomic *atomic_ = nullptr;
    std::vector<Bindings::Binding> lets_;  // those inside `atomic_`
};

}  // namespace

Stmt scalarize_atomics(const Stmt &s) {
    return ScalarizeAtomics().apply(s);
}

}  // namespace lanewise
