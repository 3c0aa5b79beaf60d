#include "memory/lower_memory.h"

#include "ir/errors.h"
#include "ir/forms.h"
#include "ir/mutator.h"
#include "memory/addresses.h"

namespace lanewise {
namespace {

class MemoryVerifier : public DeviceCodeMutator {
    using DeviceCodeMutator::visit;

    Stmt visit(const Allocate *op) override {
        const ScopedBinding<Type> cell(cell_types_, op->name, op->type);
        return DeviceCodeMutator::visit(op);
    }

    Expr visit(const Load *op) override {
        check(op, op->type);
        return Mutator::visit(op);
    }
    Stmt visit(const Store *op) override {
        check(op, op->value.type());
        return Mutator::visit(op);
    }

    template <typename Access>
    void check(const Access *op, Type type) const {
        const int lanes = type.lanes();
        const bool is_aligned_words = VectorIndex::match(op->index) && (lanes == 2 || lanes == 4) &&
                                      type.bits() >= 32 && type.bytes() * lanes <= widest_access;
        const Type *cell = cell_types_.find(op->name);
        if (!is_const_one(op->predicate) || type.is_bool() || (lanes > 1 && !is_aligned_words) ||
            (cell && *cell != type)) {
            internal_error("a {} access to {} at {} was not lowered", type, op->name, op->index);
        }
    }

    Scope<Type> cell_types_;
};

}  // namespace

void verify_memory(const Stmt &kernel) {
    MemoryVerifier().apply(kernel);
}

}  // namespace lanewise
