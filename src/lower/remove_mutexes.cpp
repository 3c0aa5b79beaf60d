#include "lower/remove_mutexes.h"

#include "ir/errors.h"

namespace lanewise {
namespace {

class RemoveMutexes : public IRMutator {
public:
    using IRMutator::mutate;
    Expr mutate(const Expr &e) override { return e; }

private:
    using IRMutator::visit;

    Stmt visit(const Atomic *op) override {
        if (op->mutex_name.empty()) {
            return op;
        }
        const ScopedValue<int> stores(stores_, 0);
        const Stmt body = mutate(op->body);
        if (stores_ > 1) {
            user_error("The atomic update of Func \"{}\" needs a mutex, which a GPU does not have. "
                       "Update each element of the Tuple from itself alone, or use rfactor.",
                       op->producer_name);
        }
        return Atomic::make(op->producer_name, "", body);
    }

    Stmt visit(const Store *op) override {
        stores_++;
        return op;
    }

    Stmt visit(const Evaluate *op) override {
        const auto *call = op->value.as<Call>();
        return call && starts_with(call->name, "halide_mutex_array_") ? Evaluate::make(0) : op;
    }

    int stores_ = 0;
};

}  // namespace

Stmt remove_mutexes(const Stmt &kernel) {
    return RemoveMutexes().mutate(kernel);
}

}  // namespace lanewise
