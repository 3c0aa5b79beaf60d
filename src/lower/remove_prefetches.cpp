#include "lower/remove_prefetches.h"

#include "ir/mutator.h"

namespace lanewise {
namespace {

class PrefetchRemover : public DeviceCodeMutator {
    using DeviceCodeMutator::visit;

    Expr visit(const Call *op) override {
        return op->is_intrinsic(Call::prefetch) ? make_zero(op->type)
                                                : DeviceCodeMutator::visit(op);
    }
};

}  // namespace

Stmt remove_prefetches(const Stmt &kernel) {
    return PrefetchRemover().apply(kernel);
}

}  // namespace lanewise
