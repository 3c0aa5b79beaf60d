#include "workarounds/compare_int64_unsigned.h"

#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/kernel.h"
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

void verify_no_signed_int64_comparisons(const Stmt &kernel) {
    for_each_device_node(kernel, [](const Expr &e, const std::string & /*func*/) {
        if ((e.as<LT>() || e.as<LE>() || e.as<GT>() || e.as<GE>()) &&
            operands_of(e)[0].type().element_of() == Int(64)) {
            internal_error("a signed 64-bit comparison is left: {}", e);
        }
    });
}

Stmt compare_int64_unsigned(const Stmt &kernel) {
    return CompareInt64Unsigned().apply(kernel);
}

}  // namespace lanewise
