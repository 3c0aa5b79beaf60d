#include "atomics/contention.h"

#include "ir/bindings.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/nodes.h"

#include <cstdlib>

namespace lanewise {
namespace {

/// An index as multiples of counters, by number, plus something that all threads agree on.
using Multiples = std::map<size_t, int64_t>;

/// A loop variable less its first value, or the number of a lane.
struct Counter {
    ForType kind;
    std::optional<int64_t> extent;
};

std::optional<Multiples> add_multiple(std::optional<Multiples> sum,
                                      const std::optional<Multiples> &term, int64_t factor) {
    if (!sum || !term) {
        return std::nullopt;
    }
    for (const auto &[counter, multiple] : *term) {
        if (!Int(32).can_represent((*sum)[counter] += multiple * factor)) {
            return std::nullopt;
        }
    }
    return sum;
}

class FindUncontended : public ScopedMutator<std::optional<Multiples>> {
public:
    using ScopedMutator::mutate;
    Expr mutate(const Expr &e) override { return e; }

    std::set<std::string> result() const {
        std::set<std::string> buffers = private_;
        for (const auto &[name, is_own] : is_own_) {
            if (is_own) {
                buffers.insert(name);
            }
        }
        return buffers;
    }

private:
    using ScopedMutator::visit;

    std::optional<Multiples> count(const Expr &first, int64_t step, const Counter &counter) {
        counters_.push_back(counter);
        const Multiples term{{counters_.size() - 1, 1}};
        return add_multiple(multiples_of(first), term, step);
    }

    std::optional<Multiples> multiples_of(const Expr &e) {
        if (const auto *variable = e.as<Variable>()) {
            const auto *known = scope().find(variable->name);
            return known ? *known : Multiples();
        }
        if (e.type().element_of() == Int(32)) {
            if (const auto *add = e.as<Add>()) {
                return add_multiple(multiples_of(add->a), multiples_of(add->b), 1);
            }
            if (const auto *sub = e.as<Sub>()) {
                return add_multiple(multiples_of(sub->a), multiples_of(sub->b), -1);
            }
            if (const auto *mul = e.as<Mul>()) {
                if (const auto factor = as_const_int(mul->b)) {
                    return add_multiple(Multiples(), multiples_of(mul->a), *factor);
                }
            }
            if (const auto *ramp = e.as<Ramp>()) {
                if (const auto stride = as_const_int(ramp->stride)) {
                    return count(ramp->base, *stride, {ForType::Vectorized, ramp->lanes});
                }
            }
            if (const auto *broadcast = e.as<Broadcast>()) {
                return multiples_of(broadcast->value);
            }
        }
        return is_the_same_everywhere(e) ? std::optional(Multiples()) : std::nullopt;
    }

    bool is_the_same_everywhere(const Expr &e) const {
        return !any_node(e, [&](const Expr &node) {
            if (const auto *variable = node.as<Variable>()) {
                const auto *known = scope().find(variable->name);
                return known && *known != Multiples();
            }
            return node.type().is_vector() || is_load(node) || has_own_side_effect(node);
        });
    }

    /// Whether the counters are digits of `index` in a mixed radix, each GPU loop among them.
    bool tells_threads_apart(const Multiples &index, bool within_block) const {
        std::vector<std::pair<int64_t, std::optional<int64_t>>> digits;
        for (size_t i = 0; i < counters_.size(); i++) {
            const auto &[kind, extent] = counters_[i];
            if (extent == 1 || (within_block && kind == ForType::GPUBlock)) {
                continue;
            }
            if (index.count(i) != 0 && index.at(i) != 0) {
                digits.emplace_back(std::abs(index.at(i)), extent);
            } else if (is_gpu(kind)) {
                return false;
            }
        }
        std::sort(digits.begin(), digits.end());
        constexpr int64_t unbounded = std::numeric_limits<int32_t>::max();
        int64_t span = 0;
        for (const auto &[weight, extent] : digits) {
            if (weight <= span) {
                return false;
            }
            span += weight * (extent.value_or(unbounded) - 1);
        }
        return true;
    }

    std::optional<Multiples> bind_loop(const For *loop) override {
        return count(loop->min, 1, {loop->for_type, as_const_int(extent_of(loop))});
    }

    std::optional<Multiples> bind_let(const std::string &name, const Expr &value,
                                      Bindings &lets) override {
        lets.append({name, value});
        return multiples_of(value);
    }

    Stmt visit(const Allocate *op) override {
        (op->memory_type == MemoryType::GPUShared ? shared_ : private_).insert(op->name);
        return ScopedMutator::visit(op);
    }

    Stmt visit(const Atomic *op) override {
        const ScopedValue<bool> atomic(in_atomic_, true);
        return ScopedMutator::visit(op);
    }

    Stmt visit(const Store *op) override {
        if (in_atomic_) {
            const std::optional<Multiples> index = multiples_of(op->index);
            const bool is_own = is_own_.count(op->name) == 0 && index &&
                                tells_threads_apart(*index, shared_.count(op->name) != 0);
            is_own_[op->name] = is_own;
        }
        return op;
    }

    std::vector<Counter> counters_;

    std::set<std::string> private_, shared_;
    std::map<std::string, bool> is_own_;
    bool in_atomic_ = false;
};

}  // namespace

std::set<std::string> uncontended_buffers(const Stmt &kernel) {
    FindUncontended finder;
    finder.apply(kernel);
    return finder.result();
}

}  // namespace lanewise
