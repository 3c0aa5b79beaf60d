#include "optimize/accumulate_in_registers.h"

#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/kernel_memory.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "ir/unique_names.h"
#include "optimize/polynomials.h"

#include <algorithm>

namespace lanewise {
namespace {

constexpr int most_accumulated_lanes = 64;
constexpr size_t most_comparisons = 28;

/// Consecutive elements of a device buffer, and the private array that stands in for them.
struct Accumulator {
    BufferRef buffer;
    Type type;
    Expr index;
    bool is_stored = false;
    std::string array = fresh_name("accumulator");

    Expr first() const { return type.is_scalar() ? index : index.as<Ramp>()->base; }
    Expr lanes() const { return type.is_scalar() ? Expr(0) : Ramp::make(0, 1, type.lanes()); }
};

using Accumulators = std::vector<Accumulator>;

/// Rewrites a loop's body to use accumulators for the buffers in `candidates`. It strikes out a
/// candidate with an access that can't use one, and its result is then of no use.
class AccessReplacer : public ScopedMutator<bool> {
public:
    AccessReplacer(const For *loop, std::set<std::string> &candidates) : candidates_(candidates) {
        scope().push(loop->name, true);
    }

    Accumulators accumulators;

private:
    using ScopedMutator::visit;

    bool bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, mutate(value)});
        return true;
    }

    template <typename Access>
    Accumulator *accumulator_for(const Access *op, Type type) {
        if (candidates_.count(op->name) == 0) {
            return nullptr;
        }
        const auto *ramp = op->index.template as<Ramp>();
        const bool is_dense = type.is_scalar() ||
                              (ramp && ramp->base.type().is_scalar() && is_const_one(ramp->stride));
        if (!is_dense || may_be_skipped_ || !is_const_one(op->predicate) ||
            expr_uses_vars(op->index, scope()) || any_node(op->index, is_hazardous)) {
            candidates_.erase(op->name);
            return nullptr;
        }
        for (Accumulator &known : accumulators) {
            if (known.buffer.name == op->name && known.type == type &&
                equal(known.index, op->index)) {
                return &known;
            }
        }
        return &accumulators.emplace_back(Accumulator{op, type, op->index});
    }

    Expr visit(const Load *op) override {
        const Accumulator *held = accumulator_for(op, op->type);
        return held ? make_load(held->array, op->type, held->lanes()) : ScopedMutator::visit(op);
    }

    Stmt visit(const Store *op) override {
        const Expr value = mutate(op->value);
        if (Accumulator *held = accumulator_for(op, value.type())) {
            held->is_stored = true;
            return make_store(held->array, value, held->lanes());
        }
        return make_store(op, value, mutate(op->index), mutate(op->predicate), op->alignment);
    }

    template <typename Node>
    auto visit_skipped_if(bool condition, const Node *op) {
        const ScopedValue<bool> skipped(may_be_skipped_, may_be_skipped_ || condition);
        return ScopedMutator::visit(op);
    }

    Stmt visit(const IfThenElse *op) override { return visit_skipped_if(true, op); }
    Stmt visit(const For *op) override {
        return visit_skipped_if(!is_positive_const(extent_of(op)), op);
    }
    Expr visit(const Call *op) override {
        return visit_skipped_if(op->is_intrinsic(Call::if_then_else), op);
    }

    std::set<std::string> &candidates_;
    bool may_be_skipped_ = false;
};

class LoopAccumulator : public DeviceCodeMutator {
public:
    explicit LoopAccumulator(std::set<std::string> updated) : updated_(std::move(updated)) {}

    bool has_changed() const { return has_changed_; }

    using DeviceCodeMutator::mutate;
    Expr mutate(const Expr &e) override { return e; }

private:
    using DeviceCodeMutator::visit;

    // Names are unique, so a let need never be forgotten.
    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, value});
        indices_.variables.push(name, indices_.of(value));
    }

    /// The conditions under which no two overlap. One is false if two always do.
    std::vector<Expr> separation_of(const Accumulators &accumulators) {
        std::vector<Expr> conditions;
        for (auto a = accumulators.begin(); a != accumulators.end(); ++a) {
            for (auto b = accumulators.begin(); b != a; ++b) {
                if (a->buffer.name != b->buffer.name) {
                    continue;
                }
                Expr gap = a->first() - b->first();
                Polynomial terms = indices_.of(gap);
                if (const auto constant = static_cast<int32_t>(terms[{}]); terms.size() == 1) {
                    gap = constant;
                }
                Expr apart = b->type.lanes() <= gap || gap <= -a->type.lanes();
                apart = a->type.element_of() != b->type.element_of() ? const_false()
                        : is_const(gap)                              ? simplify(apart)
                                                                     : apart;
                if (!is_const_one(apart)) {
                    conditions.push_back(apart);
                }
            }
        }
        return conditions;
    }

    Stmt visit(const For *op) override {
        if (op->for_type != ForType::Serial || any_expression(op, has_own_side_effect) ||
            any_node(extent_of(op), is_hazardous)) {
            return DeviceCodeMutator::visit(op);
        }
        std::set<std::string> candidates = updated_;
        AccessReplacer(op, candidates).apply(op->body);
        AccessReplacer replacer(op, candidates);
        Stmt result = with_body(op, replacer.apply(op->body));

        const Accumulators &accumulators = replacer.accumulators;
        int lanes = 0;
        for (const Accumulator &held : accumulators) {
            lanes += held.type.lanes();
        }
        if (lanes == 0 || lanes > most_accumulated_lanes) {
            return DeviceCodeMutator::visit(op);
        }
        const std::vector<Expr> conditions = separation_of(accumulators);
        if (conditions.size() > most_comparisons ||
            std::any_of(conditions.begin(), conditions.end(), is_const_zero)) {
            return DeviceCodeMutator::visit(op);
        }

        has_changed_ = true;
        for (const Accumulator &held : accumulators) {
            std::vector<Stmt> steps{
                make_store(held.array, make_load(held.buffer, held.type, held.index), held.lanes()),
                result};
            if (held.is_stored) {
                steps.push_back(make_store(
                    held.buffer, make_load(held.array, held.type, held.lanes()), held.index));
            }
            result = make_array(held.array, held.type.element_of(), MemoryType::Register,
                                held.type.lanes(), sequence(steps));
        }
        Expr applies = 0 < extent_of(op);
        for (const Expr &condition : conditions) {
            applies = applies && condition;
        }
        return conditions.empty() && is_positive_const(extent_of(op))
                   ? result
                   : IfThenElse::make(applies, result, conditions.empty() ? Stmt() : op);
    }

    std::set<std::string> updated_;
    Polynomials indices_;
    bool has_changed_ = false;
};

}  // namespace

Stmt accumulate_in_registers(const Stmt &kernel) {
    std::set<std::string> updated;
    for (const DeviceBuffer &buffer : find_kernel_memory(kernel).buffers) {
        if (buffer.read && buffer.written && buffer.name != status_buffer) {
            updated.insert(buffer.name);
        }
    }
    if (updated.empty()) {
        return kernel;
    }
    LoopAccumulator accumulator(std::move(updated));
    const Stmt result = accumulator.apply(with_unique_names(kernel));
    return accumulator.has_changed() ? with_unique_names(result) : kernel;
}

}  // namespace lanewise
