#include "ir/access_ranges.h"

#include "ir/index_tracker.h"

namespace lanewise {
namespace {

class AccessMeasurer : public IndexTracker {
public:
    std::unordered_map<const IRNode *, AccessRanges::Access> accesses;

private:
    using IndexTracker::visit;

    template <typename Node>
    void measure(const Node *op, Type type) {
        // The form is the tighter of the two for a scalar, where unknowns may cancel.
        const ConstantInterval elements =
            op->index.type() == Int(32) ? forms_of(op->index)[0].range() : range_of(op->index);
        const ConstantInterval bytes =
            elements * type.bytes() + ConstantInterval(0, type.bytes() - 1);
        accesses.try_emplace(op, AccessRanges::Access{op->name, bytes})
            .first->second.bytes.include(bytes);
    }

    Expr visit(const Load *op) override {
        measure(op, op->type);
        return IndexTracker::visit(op);
    }

    Stmt visit(const Store *op) override {
        measure(op, op->value.type());
        return IndexTracker::visit(op);
    }
};

}  // namespace

AccessRanges::AccessRanges(const Stmt &kernel) : kernel_(kernel) {
    AccessMeasurer measurer;
    measurer.apply(kernel);
    accesses_ = std::move(measurer.accesses);
}

}  // namespace lanewise
