#include "portable/atomics.h"

#include "ir/bindings.h"
#include "ir/errors.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/scalarize_atomics.h"
#include "ir/statements.h"
#include "lower/lower_atomics.h"

#include <algorithm>

namespace lanewise {
namespace {

bool may_race(const Definition &stage) {
    const auto &dims = stage.schedule().dims();
    const auto &cases = stage.specializations();
    return std::any_of(dims.begin(), dims.end(),
                       [](const Dim &dim) { return !dim.is_pure() && is_gpu(dim.for_type); }) ||
           std::any_of(cases.begin(), cases.end(),
                       [](const Specialization &other) { return may_race(other.definition); });
}

class RaceFreeUpdates : public Mutator {
public:
    explicit RaceFreeUpdates(const std::set<std::string> &funcs) : funcs_(funcs) {}

private:
    using Mutator::visit;

    Stmt visit(const Atomic *op) override {
        if (!op->mutex_name.empty() || funcs_.count(op->producer_name) == 0) {
            return op;
        }
        if (is_scalarized_) {
            return op->body;
        }
        const ScopedValue<bool> scalarized(is_scalarized_, true);
        return mutate(scalarize_atomics(op));
    }

    const std::set<std::string> &funcs_;
    bool is_scalarized_ = false;
};

const Store *final_store(const Stmt &s) {
    const auto *let = s.as<LetStmt>();
    return let ? final_store(let->body) : s.as<Store>();
}

/// A compare-and-swap loop on a narrow element, as one on the word that holds it.
Stmt swap_whole_word(const Atomic *loop) {
    const auto *old = loop->body.as<LetStmt>();
    const auto *store = old->body.as<Store>();
    const Type type = store->value.type();
    const Type bits = UInt(type.bits());
    const int per_word = 32 / type.bits();

    Bindings outside;
    const Expr index = outside.bind(store->index / per_word);
    const Expr shift = outside.bind(cast(UInt(32), store->index % per_word * type.bits()));
    Bindings inside;
    const Expr word = inside.bind(make_load(store->name, UInt(32), index));
    const Expr old_bits = inside.bind(cast(bits, word >> shift));
    inside.append({old->name, reinterpret(type, old_bits)});
    const Expr flipped = cast(UInt(32), old_bits ^ reinterpret(bits, store->value)) << shift;
    const Stmt swap = make_store(store->name, word ^ flipped, index);
    return outside.wrap(Atomic::make(loop->producer_name, "", inside.wrap(swap)));
}

class ContendedUpdates : public Mutator {
public:
    ContendedUpdates(const ApiFeatures &api, const Target &target) : api_(api), target_(target) {}

private:
    using Mutator::visit;

    void check(const std::string &func, const std::string &buffer, Type type, bool is_sum) const {
        if (!api_.has_atomics) {
            user_error("several GPU threads may update one element of Func {}, and Halide has no "
                       "atomics for {}. Give each thread a partial result with rfactor(), or keep "
                       "the reduction variables serial.",
                       func, api_.name);
        }
        if (type.bits() == 64 && !target_.has_feature(Target::CLAtomics64)) {
            user_error("Func {} is updated atomically, as {}. Add cl_atomics64 to the target, or "
                       "use a 32-bit type.",
                       func, type);
        }
        // Halide's compare-and-swap loop calls a function that only has 32-bit forms.
        if (!is_sum && type.bits() == 64) {
            user_error("Func {} is updated atomically, as {}, and Halide's {} code has no 64-bit "
                       "atomic but the sum of integers. Use a 32-bit type, or rfactor().",
                       func, type, api_.name);
        }
        // It also takes an address in shared memory as if the elements were of 64 bytes.
        if (!is_sum && shared_.contains(buffer)) {
            user_error(
                "Func {} is updated atomically in shared memory, where Halide's {} code can "
                "only add 32- and 64-bit integers. Use store_in(MemoryType::Heap), or rfactor().",
                func, api_.name);
        }
    }

    Stmt visit(const Atomic *op) override {
        const Store *store = final_store(op->body);
        check(op->producer_name, store->name, store->value.type(), false);
        return store->value.type().bits() < 32 ? swap_whole_word(op) : op;
    }

    Expr visit(const Call *op) override {
        if (const std::string *buffer = atomic_buffer(op)) {
            check(current_func(), *buffer, op->type, intrinsic_of(op) == Intrinsic::AtomicAdd);
        }
        return op;
    }

    Stmt visit(const Allocate *op) override {
        const ScopedBinding<> shared(op->memory_type == MemoryType::GPUShared, shared_, op->name);
        return Mutator::visit(op);
    }

    const ApiFeatures &api_;
    const Target &target_;
    Scope<> shared_;
};

Expr combine(const Call *update, const Expr &old, const Expr &operand) {
    const std::optional<Intrinsic> operation = intrinsic_of(update);
    if (operation == Intrinsic::AtomicAdd) {
        return old + operand;
    }
    if (operation == Intrinsic::AtomicMin || operation == Intrinsic::AtomicMax) {
        return operation == Intrinsic::AtomicMin ? min(old, operand) : max(old, operand);
    }
    if (operation == Intrinsic::AtomicAnd || operation == Intrinsic::AtomicOr) {
        return operation == Intrinsic::AtomicAnd ? old & operand : old | operand;
    }
    if (operation != Intrinsic::AtomicXor) {
        internal_error("Halide has no form for {}", Expr(update));
    }
    return old ^ operand;
}

/// The code generator reuses any load that it has printed in the same scope, which would leave a
/// retry with a stale value. The branch opens a new scope.
Stmt atomic_store(const std::string &buffer, const Expr &value, const Expr &index) {
    const Stmt store = make_store(buffer, value, index);
    return IfThenElse::make(const_true(), Atomic::make(buffer, "", store));
}

class AtomicSpeller : public Mutator {
    using Mutator::visit;

    Stmt visit(const Evaluate *op) override {
        const auto *call = op->value.as<Call>();
        const std::string *buffer = call ? atomic_buffer(call) : nullptr;
        if (!buffer) {
            return op;
        }
        Bindings lets;
        const Expr index = lets.bind(call->args[1]);
        const Expr operand = lets.bind(call->args[2]);
        const Expr old = make_load(*buffer, call->type, index);
        return lets.wrap(atomic_store(*buffer, combine(call, old, operand), index));
    }

    Stmt visit(const Atomic *op) override {
        Bindings lets;
        for (const auto *let = op->body.as<LetStmt>(); let; let = let->body.as<LetStmt>()) {
            lets.append({let->name, let->value});
        }
        const Store *store = final_store(op->body);
        return atomic_store(store->name, lets.wrap(store->value), store->index);
    }
};

/// A compare-and-swap takes its address in the type that the buffer is declared with, which is that
/// of the kernel's last access. Where that differs, a load that never runs comes later still.
Stmt declare_swapped_types(const Stmt &kernel) {
    std::map<std::string, Type> swapped;
    for_each_statement(kernel, [&](const Stmt &s) {
        if (const auto *atomic = s.as<Atomic>()) {
            const Store *store = final_store(atomic->body);
            swapped[store->name] = store->value.type();
        }
    });
    if (swapped.empty()) {
        return kernel;
    }
    HostClosure closure;
    closure.include(kernel);
    const auto *loop = kernel.as<For>();
    Stmt body = loop->body;
    for (const auto &[name, type] : swapped) {
        if (closure.buffers.count(name) != 0 && closure.buffers.at(name).type != type) {
            const Expr load = make_load(name, type, 0);
            body = Block::make(body, IfThenElse::make(const_false(), Evaluate::make(load)));
        }
    }
    return with_body(loop, body);
}

}  // namespace

std::set<std::string> find_race_free_funcs(const std::vector<Function> &outputs) {
    std::set<std::string> names;
    for (const auto &[name, func] : build_environment(outputs)) {
        if (std::none_of(func.updates().begin(), func.updates().end(), may_race)) {
            names.insert(name);
        }
    }
    return names;
}

Stmt lower_printable_atomics(const Stmt &kernel, const ApiFeatures &api, const Target &target,
                             const std::set<std::string> &race_free) {
    const Stmt lowered = lower_atomics(RaceFreeUpdates(race_free).apply(kernel), target);
    return ContendedUpdates(api, target).apply(lowered);
}

Stmt spell_atomics(const Stmt &kernel) {
    return declare_swapped_types(AtomicSpeller().apply(kernel));
}

}  // namespace lanewise
