#include "atomics/remove_mutexes.h"

#include "ir/errors.h"
#include "ir/forms.h"
#include "ir/mutator.h"

namespace lanewise {
namespace {

class RemoveMutexes : public Mutator {
public:
    using Mutator::mutate;
    Expr mutate(const Expr &e) override { return e; }

private:
    using Mutator::visit;

    Stmt visit(const Atomic *op) override {
        if (op->mutex_name.empty()) {
            return op;
        }
        const ScopedValue<int> stores(stores_, 0);
        const ScopedValue<std::optional<std::vector<Stmt>>> barriers(barriers_,
                                                                     std::vector<Stmt>());
        const Stmt body = mutate(op->body);
        if (stores_ > 1) {
            refuse(op->producer_name,
                   "has an atomic update that needs a mutex, which a GPU does not have. Update "
                   "each element of the Tuple from itself alone, or use rfactor().");
        }
        Stmt update = Atomic::make(op->producer_name, "", body);
        for (const Stmt &barrier : barriers_.value_or(std::vector<Stmt>())) {
            update = Block::make({barrier, update, barrier});
        }
        return update;
    }

    Stmt visit(const Store *op) override {
        stores_++;
        return op;
    }

    Stmt visit(const Evaluate *op) override {
        // Outside its thread loops, Halide parts the lock, the store and the unlock by barriers.
        if (barriers_ && is_barrier(op)) {
            barriers_->emplace_back(op);
            return Evaluate::make(0);
        }
        const auto *call = op->value.as<Call>();
        return call && starts_with(call->name, "halide_mutex_array_") ? Evaluate::make(0) : op;
    }

    int stores_ = 0;
    std::optional<std::vector<Stmt>> barriers_;  // present inside an update that has a mutex
};

}  // namespace

Stmt remove_mutexes(const Stmt &kernel) {
    return RemoveMutexes().apply(kernel);
}

}  // namespace lanewise
