#include "diagnose/private_funcs.h"

#include "ir/bindings.h"
#include "ir/definitions.h"
#include "ir/expressions.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

// A larger Func goes on the heap, so that it can't exhaust the 16 KiB that Vulkan guarantees.
constexpr int64_t most_shared_bytes = 8192;

// Past this limit the proof is given up, and the Func is taken to be shared.
constexpr int64_t most_points = 1 << 18;

bool has_thread_loop(const Stmt &s) {
    return find_statement(s, is_thread_loop).defined();
}

/// Whether `s` is a loop over rows: over threads, in another dimension than x.
bool is_row_loop(const Stmt &s) {
    return is_thread_loop(s) && has_thread_loop(s.as<For>()->body);
}

/// Tells the loops whose turns each have their own copy of a private Func.
using IsOwnerLoop = bool (*)(const Stmt &);

/// Lists the elements that each owner may touch in one realization, by running through all values
/// of the loop counters. Branches are ignored, which can only add elements.
class OwnerMap : public Mutator {
public:
    OwnerMap(const Realize *func, Definitions definitions, bool is_in_threads,
             IsOwnerLoop is_owner_loop)
        : func_(func), definitions_(std::move(definitions)), is_in_threads_(is_in_threads),
          is_owner_loop_(is_owner_loop) {
        apply(func->body);
    }

    bool has_one_owner_for_each_element() const { return is_exclusive_; }

private:
    using Mutator::visit;

    /// A loop's variable less its first value.
    struct Counter {
        std::string name;
        std::optional<int64_t> extent;
        bool is_thread;
    };

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        Mutator::enter_let(name, value, lets);
        definitions_.define(name, value);
    }

    Stmt visit(const For *op) override {
        counters_.push_back(
            {op->name + ".counter", definitions_.upper_bound(extent_of(op)), is_owner_loop_(op)});
        definitions_.define(op->name, op->min + Variable::make(Int(32), counters_.back().name));
        const ScopedValue<bool> all_threads(is_between_thread_loops_,
                                            is_owner_loop_(op)
                                                ? find_statement(op->body, is_owner_loop_).defined()
                                                : is_between_thread_loops_);
        mutate(op->body);
        counters_.pop_back();
        return op;
    }

    Stmt visit(const Provide *op) override {
        if (op->name == func_->name) {
            add_access(op->args);
        }
        return Mutator::visit(op);
    }

    Expr visit(const Call *op) override {
        if (op->call_type == Call::Halide && op->name == func_->name) {
            add_access(op->args);
        }
        return Mutator::visit(op);
    }

    void add_access(const std::vector<Expr> &position) {
        // Code between two thread loops is run by all threads of the inner one.
        is_exclusive_ = is_exclusive_ && !is_between_thread_loops_;
        coordinates_.clear();
        for (size_t d = 0; d < position.size() && is_exclusive_; d++) {
            coordinates_.push_back(definitions_.expand(position[d] - func_->bounds[d].min));
        }
        enumerate(0);
    }

    void enumerate(size_t depth) {
        if (!is_exclusive_) {
            return;
        }
        if (depth == counters_.size()) {
            add_point();
            return;
        }
        const Counter &counter = counters_[depth];
        const auto uses_counter = [&](const Expr &e) { return expr_uses_var(e, counter.name); };
        if (!counter.is_thread &&
            std::none_of(coordinates_.begin(), coordinates_.end(), uses_counter)) {
            enumerate(depth + 1);
            return;
        }
        is_exclusive_ = counter.extent.has_value();
        for (int64_t i = 0; is_exclusive_ && i < counter.extent.value_or(0); i++) {
            const ScopedBinding<ConstantInterval> value(values_, counter.name,
                                                        ConstantInterval::single_point(i));
            enumerate(depth + 1);
        }
    }

    void add_point() {
        std::vector<int64_t> element, thread;
        for (const Expr &coordinate : coordinates_) {
            const ConstantInterval value = constant_integer_bounds(coordinate, values_);
            is_exclusive_ = is_exclusive_ && value.is_single_point();
            element.push_back(value.min);
        }
        for (const Counter &counter : reverse_view(counters_)) {
            if (counter.is_thread) {
                thread.push_back(values_.get(counter.name).min);
            }
        }
        // At the block level, a stage with fewer thread loops runs where the others' ids are zero.
        // Inside a thread loop it runs on them all, and so must differ from any deeper stage.
        if (!is_in_threads_) {
            thread.resize(3);
        }
        is_exclusive_ = is_exclusive_ && ++points_ <= most_points &&
                        owners_.emplace(element, thread).first->second == thread;
    }

    const Realize *func_;
    Definitions definitions_;
    bool is_in_threads_;
    IsOwnerLoop is_owner_loop_;

    std::vector<Counter> counters_;
    bool is_between_thread_loops_ = false;
    std::vector<Expr> coordinates_;  // of the current access
    Scope<ConstantInterval> values_;

    std::map<std::vector<int64_t>, std::vector<int64_t>> owners_;
    int64_t points_ = 0;
    bool is_exclusive_ = true;
};

Contains stores_to(const std::string &func) {
    return Contains(
        [func](const Stmt &s) { return s.as<Provide>() && s.as<Provide>()->name == func; });
}

/// `s` with every such loop around a store to `func` made serial.
Stmt serialize_producer(const Stmt &s, const std::string &func, IsOwnerLoop is_owner_loop) {
    Contains stores = stores_to(func);
    const std::function<Stmt(const Stmt &)> rewrite = [&](const Stmt &node) {
        if (!stores(node)) {
            return node;
        }
        const auto *loop = node.as<For>();
        return is_owner_loop(node) ? with_type(loop, ForType::Serial, rewrite(loop->body))
                                   : map_children(node, rewrite);
    };
    return rewrite(s);
}

class PrivateFuncMender : public Mutator {
public:
    explicit PrivateFuncMender(bool has_lanes) : has_lanes_(has_lanes) {}

private:
    using Mutator::visit;

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, value});
        definitions_.define(name, value);
    }

    Stmt visit(const For *op) override {
        const ScopedValue<bool> in_threads(is_in_threads_, is_in_threads_ || is_thread_loop(op));
        return Mutator::visit(op);
    }

    Stmt visit(const Realize *op) override {
        const bool is_in_registers =
            op->memory_type == MemoryType::Register || op->memory_type == MemoryType::Stack;
        if (!is_in_threads_ && !is_in_registers) {
            return Mutator::visit(op);
        }
        const auto changed = [&](MemoryType memory, const Stmt &body) {
            return Realize::make(op->name, op->types, memory, op->bounds, op->condition, body);
        };
        const bool is_for_a_row =
            has_lanes_ && is_computed_by_lanes(op) &&
            (is_in_registers || (op->memory_type != MemoryType::Heap && size_of(op)));
        const IsOwnerLoop is_owner_loop = is_for_a_row ? is_row_loop : is_thread_loop;
        if (find_statement(op->body, is_owner_loop).defined()) {
            const Stmt body =
                is_in_threads_ ? serialize_producer(op->body, op->name, is_owner_loop) : op->body;
            const bool can_be_wrong = !is_in_threads_ || !body.same_as(op->body);
            if (can_be_wrong && !OwnerMap(op, definitions_, is_in_threads_, is_owner_loop)
                                     .has_one_owner_for_each_element()) {
                const bool is_small =
                    size_of(op).value_or(most_shared_bytes + 1) <= most_shared_bytes;
                return changed(is_in_threads_ ? op->memory_type
                               : is_small     ? MemoryType::GPUShared
                                              : MemoryType::Heap,
                               body);
            }
        }
        const MemoryType memory = is_for_a_row                    ? MemoryType::Register
                                  : has_lanes_ && is_in_registers ? MemoryType::Stack
                                                                  : op->memory_type;
        return memory == op->memory_type ? Mutator::visit(op) : changed(memory, op->body);
    }

    static bool is_computed_by_lanes(const Realize *op) {
        Contains stores = stores_to(op->name);
        return find_statement(op->body, [&](const Stmt &s) { return is_lane_loop(s) && stores(s); })
            .defined();
    }

    /// In bytes, at most.
    std::optional<int64_t> size_of(const Realize *op) const {
        int64_t bytes = op->types[0].bytes();
        for (const Range &range : op->bounds) {
            const std::optional<int64_t> most = definitions_.upper_bound(range.extent);
            if (!most || !Int(32).can_represent(bytes *= *most)) {
                return std::nullopt;
            }
        }
        return bytes;
    }

    bool has_lanes_;
    Definitions definitions_;
    bool is_in_threads_ = false;
};

}  // namespace

Stmt keep_private_funcs_private(const Stmt &kernel) {
    // A Func that becomes serial reads its own producers from other threads than before.
    Stmt mended = kernel;
    for (Stmt before; !mended.same_as(before);) {
        before = mended;
        mended = PrivateFuncMender(find_statement(before, is_lane_loop).defined()).apply(before);
    }
    return mended;
}

}  // namespace lanewise
