#include "atomics/lower_atomics.h"

#include "atomics/contention.h"
#include "atomics/scalarize_atomics.h"
#include "ir/bindings.h"
#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

/// Whether `load` may read the element that `store` replaces. Unequal indices prove nothing: Halide
/// may clamp one of the two, or bind them to different names.
bool may_read_element(const Load *load, const Store *store) {
    return load && load->name == store->name && load->type == store->value.type();
}

/// The distinct indices at which `store` may read its own element.
std::vector<Expr> candidate_indices(const Store *store) {
    std::vector<Expr> indices;
    any_node(store->value, [&](const Expr &node) {
        const auto *load = node.as<Load>();
        const auto is_same = [&](const Expr &index) { return equal(index, load->index); };
        if (may_read_element(load, store) &&
            std::none_of(indices.begin(), indices.end(), is_same)) {
            indices.push_back(load->index);
        }
        return false;
    });
    return indices;
}

/// The value of `store`, with `old` for each load at `own_index`. With `check_others`, the other
/// loads from the buffer give `old` too, wherever their index turns out to be the store's.
Expr value_in_terms_of(const Expr &old, const Store *store, const Expr &own_index,
                       bool check_others) {
    struct Replacer : Mutator {
        const Store *store = nullptr;
        Expr old, own_index;
        bool check_others = false;

        using Mutator::visit;
        Expr visit(const Load *op) override {
            if (may_read_element(op, store) && equal(op->index, own_index)) {
                return old;
            }
            if (!may_read_element(op, store) || !check_others) {
                return Mutator::visit(op);
            }
            Bindings lets;
            const Expr index = lets.bind(mutate(op->index));
            const Expr other = make_load(op, op->type, index, mutate(op->predicate), op->alignment);
            return lets.wrap(Call::make(op->type, Call::if_then_else,
                                        {index == store->index, old, other}, Call::PureIntrinsic));
        }
    } replacer;
    replacer.store = store;
    replacer.old = old;
    replacer.own_index = own_index;
    replacer.check_others = check_others;
    return replacer.apply(store->value);
}

bool uses(const Expr &e, const Expr &variable) {
    return any_node(e, [&](const Expr &node) { return node.same_as(variable); });
}

bool is_subtraction(const Expr &e) {
    return e.as<Sub>() || Call::as_intrinsic(e, {Call::widen_right_sub});
}

std::optional<Intrinsic> native_operation(const Expr &e) {
    if (e.as<Add>() || is_subtraction(e) || Call::as_intrinsic(e, {Call::widen_right_add})) {
        return Intrinsic::AtomicAdd;
    }
    if (e.as<Min>()) {
        return Intrinsic::AtomicMin;
    }
    if (e.as<Max>()) {
        return Intrinsic::AtomicMax;
    }
    if (Call::as_intrinsic(e, {Call::bitwise_and})) {
        return Intrinsic::AtomicAnd;
    }
    if (Call::as_intrinsic(e, {Call::bitwise_or})) {
        return Intrinsic::AtomicOr;
    }
    if (Call::as_intrinsic(e, {Call::bitwise_xor})) {
        return Intrinsic::AtomicXor;
    }
    return std::nullopt;
}

/// The x, free of `old`, for which `e` is `old` combined with x by `operation`; or undefined.
/// The simplifier may have left `old` anywhere in a chain of the one operation.
Expr native_operand(const Expr &e, Intrinsic operation, const Expr &old) {
    if (native_operation(e) != operation) {
        return {};
    }
    std::vector<Expr> operands = operands_of(e);
    const size_t side = uses(operands[0], old) ? 0 : 1;
    const Expr &other = operands[1 - side];
    if (uses(other, old) || operands[side].type() != e.type() || (side == 1 && is_subtraction(e))) {
        return {};
    }
    if (operands[side].same_as(old)) {
        const Expr operand = cast(e.type(), other);
        return is_subtraction(e) ? -operand : operand;
    }
    operands[side] = native_operand(operands[side], operation, old);
    return operands[side].defined() ? with_operands(e, operands, 1) : Expr();
}

/// The update as one atomic intrinsic, given that it reads its element at `own_index`; or
/// undefined.
Stmt native_update(const Store *store, const Expr &own_index, const DeviceProfile &device) {
    const Expr old = Variable::make(store->value.type(), "old");
    const Expr value = value_in_terms_of(old, store, own_index, false);
    const Type type = value.type();
    const std::optional<Intrinsic> operation = native_operation(value);
    if (!operation || (type.is_float() && !device.has_float_atomics) || type.bits() < 32) {
        return {};
    }
    const Expr operand = native_operand(value, *operation, old);
    if (!operand.defined()) {
        return {};
    }
    return Evaluate::make(make_intrinsic(*operation, type, {store->name, store->index, operand}));
}

Stmt compare_and_swap_loop(const Store *store, const std::string &func) {
    const Type type = store->value.type();
    const std::string name = "old." + unique_name('a');
    const Expr value = value_in_terms_of(Variable::make(type, name), store, store->index, true);
    return CompareAndSwapLoop{func, name, make_load(store, type, store->index), {}, value}.make();
}

class LowerAtomics : public Mutator {
public:
    LowerAtomics(const Stmt &kernel, const DeviceProfile &device)
        : uncontended_(uncontended_buffers(kernel)), device_(device) {}

    using Mutator::mutate;
    Expr mutate(const Expr &e) override { return e; }

private:
    using Mutator::visit;

    Stmt visit(const Atomic *op) override {
        const auto *store = op->body.as<Store>();
        const Type type = store->value.type();
        const std::vector<Expr> indices = candidate_indices(store);
        if (uncontended_.count(store->name) != 0 || (indices.empty() && type.bits() <= 32)) {
            return store;
        }
        if (type.bits() == 64 && !device_.atomics64 && device_.atomics64.missing_flag.empty()) {
            refuse(op->producer_name,
                   "is updated atomically, as {}, and {} has no 64-bit atomics. Use a 32-bit type, "
                   "or rfactor().",
                   type, device_.name);
        }
        if (type == Float(64) && !device_.int64.missing_flag.empty()) {
            refuse(op->producer_name,
                   "has an atomic update that swaps each float64 as a 64-bit integer. Add {} to "
                   "the target, or use rfactor().",
                   device_.int64.missing_flag);
        }
        if (Stmt native = native_update(store, store->index, device_); native.defined()) {
            return native;
        }
        if (indices.size() == 1) {
            // A native update has no let or branch around its one load, so the index can move out.
            if (const Stmt native = native_update(store, indices[0], device_); native.defined()) {
                return IfThenElse::make(indices[0] == store->index, native, store);
            }
        }
        return compare_and_swap_loop(store, op->producer_name);
    }

    std::set<std::string> uncontended_;
    const DeviceProfile &device_;
};

}  // namespace

Stmt lower_atomics(const Stmt &kernel, const DeviceProfile &device) {
    if (!has_statement<Atomic>(kernel)) {
        return kernel;
    }
    return LowerAtomics(kernel, device).apply(scalarize_atomics(kernel));
}

void verify_atomics_lowered(const Stmt &kernel) {
    for_each_statement(kernel, [](const Stmt &s) {
        if (!s.as<Atomic>()) {
            return;
        }
        const std::optional<CompareAndSwapLoop> loop = CompareAndSwapLoop::match(s);
        const auto reads_element = [&](const Expr &e) { return loop && equal(e, loop->element); };
        if (!loop || any_node(loop->lets.wrap(loop->desired), reads_element)) {
            internal_error("this is not a compare-and-swap loop:\n{}", s);
        }
    });
}

}  // namespace lanewise
