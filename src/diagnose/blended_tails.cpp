#include "diagnose/blended_tails.h"

#include "ir/mutator.h"

#include <algorithm>

namespace lanewise {
namespace {

class OldValueMasker : public Mutator {
    using Mutator::visit;

    Stmt visit(const Provide *op) override {
        const ScopedValue<const Provide *> store(store_,
                                                 is_const_one(op->predicate) ? nullptr : op);
        return Mutator::visit(op);
    }

    Expr visit(const Call *op) override {
        const auto is_equal = [](const Expr &a, const Expr &b) { return equal(a, b); };
        if (store_ && op->call_type == Call::Halide && op->name == store_->name &&
            std::equal(op->args.begin(), op->args.end(), store_->args.begin(), is_equal)) {
            // This is the form that Halide gives PredicateLoads.
            return Call::make(op->type, Call::if_then_else, {store_->predicate, op},
                              Call::PureIntrinsic);
        }
        return Mutator::visit(op);
    }

    const Provide *store_ = nullptr;
};

}  // namespace

Stmt mask_blended_loads(const Stmt &kernel) {
    return OldValueMasker().apply(kernel);
}

}  // namespace lanewise
