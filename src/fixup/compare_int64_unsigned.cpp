#include "fixup/compare_int64_unsigned.h"

#include "ir/mutator.h"

namespace lanewise {
namespace {

class CompareInt64Unsigned : public DeviceCodeMutator {
    using DeviceCodeMutator::visit;

    template <typename Comparison>
    Expr visit_comparison(const Comparison *op) {
        const Type type = op->a.type();
        if (type.element_of() != Int(64)) {
            return DeviceCodeMutator::visit(op);
        }
        const Type bits = type.with_code(Type::UInt);
        const Expr sign = make_const(bits, uint64_t{1} << 63);
        const Expr a = cast(bits, mutate(op->a)) ^ sign;
        return Comparison::make(a, cast(bits, mutate(op->b)) ^ sign);
    }

    Expr visit(const LT *op) override { return visit_comparison(op); }
    Expr visit(const LE *op) override { return visit_comparison(op); }
    Expr visit(const GT *op) override { return visit_comparison(op); }
    Expr visit(const GE *op) override { return visit_comparison(op); }
};

}  // namespace

Stmt compare_int64_unsigned(const Stmt &kernel) {
    return CompareInt64Unsigned().apply(kernel);
}

}  // namespace lanewise
