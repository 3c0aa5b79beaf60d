#include "optimize/load_ahead.h"

#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/index_tracker.h"
#include "ir/kernel.h"
#include "ir/kernel_memory.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "ir/unique_names.h"

#include <algorithm>

namespace lanewise {
namespace {

// Each early lane holds a register.
constexpr int most_early_lanes = 32;

// A large GPU has a hundred cores, and each needs a few hundred threads to hide a wait.
constexpr int64_t most_threads_of_a_small_grid = 1 << 14;
constexpr int most_unrolled_operations = 1000;

bool has_small_grid(const Stmt &kernel) {
    int64_t threads = BlockShape(kernel).size().value_or(most_threads_of_a_small_grid + 1);
    for (const For *loop : find_kernel_loops(kernel).blocks) {
        const int64_t blocks = loop ? as_const_int(extent_of(loop)).value_or(INT32_MAX) : 1;
        threads = std::min(threads * blocks, most_threads_of_a_small_grid + 1);
    }
    return threads <= most_threads_of_a_small_grid;
}

/// Sees only a loop's body, so a load can move if its index has no part that is computed there.
class LoadLifter : public IndexTracker {
public:
    explicit LoadLifter(const KernelMemory &memory) : memory_(memory) {}

    Stmt lift(const Stmt &body) {
        const Stmt rest = apply(body);
        return early_.wrap(rest);
    }

    int lanes() const { return lanes_; }

private:
    using IndexTracker::visit;

    struct Element {
        Type type;
        LinearForm index;
    };

    Expr visit(const Call *op) override {
        return op->is_intrinsic(Call::if_then_else) ? op : IndexTracker::visit(op);
    }

    Expr visit(const Load *op) override {
        const Expr index = expanded(op->index);
        if (!memory_.find_buffer(op->name) || !is_const_one(op->predicate) ||
            variation_of(index).in_time || lanes_ + op->type.lanes() > most_early_lanes) {
            return IndexTracker::visit(op);
        }
        for (const LinearForm &lane : forms_of(index)) {
            for (const Element &stored : stored_[op->name]) {
                const LinearForm distance = lane - stored.index;
                if (stored.type != op->type.element_of() || !distance.terms.empty() ||
                    distance.constant == 0) {
                    return op;
                }
            }
        }
        lanes_ += op->type.lanes();
        return early_.bind(make_load(op, op->type, index), op->name);
    }

    Stmt visit(const Store *op) override {
        Stmt result = IndexTracker::visit(op);
        for (const LinearForm &lane : forms_of(op->index)) {
            stored_[op->name].push_back({op->value.type().element_of(), lane});
        }
        return result;
    }

    const KernelMemory &memory_;
    std::map<std::string, std::vector<Element>> stored_;
    Bindings early_;
    int lanes_ = 0;
};

bool is_straight_loop(const Stmt &s) {
    const auto *loop = s.as<For>();
    const auto is_other = [](const Stmt &inner) {
        return inner.as<For>() || inner.as<IfThenElse>() || inner.as<Atomic>() ||
               inner.as<Allocate>();
    };
    return loop && loop->for_type == ForType::Serial && !starts_with(loop->name, lane_loop_name) &&
           !find_statement(loop->body, is_other).defined() &&
           !any_expression(s, has_own_side_effect);
}

/// `copies` turns at a time, and then the rest.
Stmt unrolled(const For *loop, int copies, const KernelMemory &memory) {
    Bindings lets;
    const Expr first = lets.bind(loop->min, "first"),
               turns = lets.bind(max(extent_of(loop), 0), "turns");
    const std::string name = fresh_name(loop->name);
    std::vector<Stmt> bodies;
    bodies.reserve(copies);
    for (int i = 0; i < copies; i++) {
        bodies.push_back(LetStmt::make(
            loop->name, first + Variable::make(Int(32), name) * copies + i, loop->body));
    }
    const Stmt body = LoadLifter(memory).lift(with_unique_names(sequence(bodies)));
    return lets.wrap(Block::make(
        make_loop(name, turns / copies, body),
        with_bounds(loop, first + turns / copies * copies, turns % copies, loop->body)));
}

}  // namespace

Stmt load_ahead(const Stmt &kernel) {
    Contains has_loop(is_straight_loop);
    if (!has_loop(kernel)) {
        return kernel;
    }
    const KernelMemory memory = find_kernel_memory(kernel);
    const bool is_small = has_small_grid(kernel);
    const auto updates_a_buffer = [&](const Stmt &s) {
        const DeviceBuffer *buffer =
            s.as<Store>() ? memory.find_buffer(s.as<Store>()->name) : nullptr;
        return buffer && buffer->read;
    };
    const std::function<Stmt(const Stmt &)> rewrite = [&](const Stmt &s) {
        if (!is_straight_loop(s)) {
            return has_loop(s) ? map_children(s, rewrite) : s;
        }
        const auto *loop = s.as<For>();
        if (!is_small && !find_statement(s, updates_a_buffer).defined()) {
            return s;
        }
        LoadLifter lifter(memory);
        const Stmt lifted = with_body(loop, lifter.lift(with_unique_names(loop->body)));
        int operations = 1;
        for_each_expression(s, [&](const Expr &e) { operations += e.type().lanes(); });
        const int copies = lifter.lanes() == 0 ? 1
                                               : std::min(most_early_lanes / lifter.lanes(),
                                                          most_unrolled_operations / operations);
        const bool is_long =
            as_const_int(extent_of(loop)).value_or(INT32_MAX) >= int64_t{2} * copies;
        return is_small && is_long && copies > 1 ? unrolled(loop, copies, memory) : lifted;
    };
    const Stmt result = rewrite(kernel);
    return result.same_as(kernel) ? kernel : with_unique_names(result);
}

}  // namespace lanewise
