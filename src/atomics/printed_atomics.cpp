#include "atomics/printed_atomics.h"

#include "ir/bindings.h"
#include "ir/errors.h"
#include "ir/forms.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "ir/subwords.h"

#include <algorithm>

namespace lanewise {
namespace {

class ContendedUpdates : public Mutator {
public:
    explicit ContendedUpdates(const DeviceProfile &device) : device_(device) {}

private:
    using Mutator::visit;

    void refuse_unprintable(const std::string &func, const std::string &buffer, Type type,
                            bool is_sum) const {
        if (!device_.has_atomics) {
            refuse(func,
                   "may have one element updated by several GPU threads, and Halide has no atomics "
                   "for {}. Give each thread a partial result with rfactor(), or keep the "
                   "reduction variables serial.",
                   device_.name);
        }
        if (type.bits() == 64 && !device_.atomics64) {
            refuse(func,
                   "is updated atomically, as {}. Add {} to the target, or use a 32-bit type.",
                   type, device_.atomics64.missing_flag);
        }
        // Halide's compare-and-swap loop calls a function that only has 32-bit forms.
        if (!is_sum && type.bits() == 64) {
            refuse(func,
                   "is updated atomically, as {}, and Halide's {} code has no 64-bit atomic but "
                   "the sum of integers. Use a 32-bit type, or rfactor().",
                   type, device_.name);
        }
        // It also takes an address in shared memory as if the elements were of 64 bytes.
        if (!is_sum && shared_.contains(buffer)) {
            refuse(func,
                   "is updated atomically in shared memory, where Halide's {} code can only add "
                   "32- and 64-bit integers. Use store_in(MemoryType::Heap), or rfactor().",
                   device_.name);
        }
    }

    Stmt visit(const Atomic *op) override {
        const CompareAndSwapLoop loop = CompareAndSwapLoop::match(op).value();
        const Load *load = loop.load();
        refuse_unprintable(loop.func, load->name, load->type, false);
        if (load->type.bits() >= 32) {
            return op;
        }
        Bindings outside;
        const Field field = Field::in_packed_words(load->type, load->index, outside);
        return outside.wrap(field.swap_word(loop).make());
    }

    Expr visit(const Call *op) override {
        if (const std::string *buffer = atomic_buffer(op)) {
            refuse_unprintable(current_func(), *buffer, op->type,
                               intrinsic_of(op) == Intrinsic::AtomicAdd);
        }
        return op;
    }

    Stmt visit(const Allocate *op) override {
        const ScopedBinding<> shared(op->memory_type == MemoryType::GPUShared, shared_, op->name);
        return Mutator::visit(op);
    }

    const DeviceProfile &device_;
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

class AtomicAdapter : public Mutator {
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
        const CompareAndSwapLoop loop = CompareAndSwapLoop::match(op).value();
        const Expr value = Let::make(loop.old_name, loop.element, loop.lets.wrap(loop.desired));
        return atomic_store(loop.load()->name, value, loop.load()->index);
    }
};

/// A compare-and-swap takes its address in the type that the buffer is declared with, which is that
/// of the kernel's last access. Where that differs, a load that never runs comes later still.
Stmt declare_swapped_types(const Stmt &kernel) {
    std::map<std::string, Type> swapped;
    for_each_statement(kernel, [&](const Stmt &s) {
        if (const auto *atomic = s.as<Atomic>()) {
            const auto *store = atomic->body.as<Store>();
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

Stmt fit_atomics_to_printer(const Stmt &kernel, const DeviceProfile &device) {
    return ContendedUpdates(device).apply(kernel);
}

Stmt adapt_atomics(const Stmt &kernel) {
    return declare_swapped_types(AtomicAdapter().apply(kernel));
}

}  // namespace lanewise
